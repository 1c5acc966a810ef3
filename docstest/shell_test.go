package docstest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// patience bounds a page. It only turns a hang into a failure.
const patience = 5 * time.Minute

// run runs commands in one shell, and returns the first that does not do as its page says.
func run(t *testing.T, commands []command) error {
	records := t.TempDir()
	var script strings.Builder
	for i, c := range commands {
		fmt.Fprintf(&script, "{ %s\n} >\"$0/%d.output\" 2>&1; printf $? >\"$0/%[2]d.status\"\n", c.Text, i)
	}
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	shell := exec.CommandContext(ctx, "bash", "-o", "pipefail", "-c", script.String(), records)
	shell.Dir, shell.SysProcAttr = scratch(t), &syscall.SysProcAttr{Setpgid: true}
	shell.Env = append(shell.Environ(), "GOBIN="+t.TempDir())
	if err := shell.Start(); err != nil {
		return err
	}
	errShell := shell.Wait()
	_ = syscall.Kill(-shell.Process.Pid, syscall.SIGKILL) // what the page left in the background

	for i, c := range commands {
		output, _ := os.ReadFile(fmt.Sprintf("%s/%d.output", records, i))
		status, err := os.ReadFile(fmt.Sprintf("%s/%d.status", records, i))
		if err != nil {
			err = errors.Join(errors.New("it did not finish"), errShell, ctx.Err())
		} else {
			err = c.judge(string(status), string(output))
		}
		if err != nil {
			return fmt.Errorf("line %d: %s\n%w\n%s", c.Line, c.Text, err, output)
		}
	}
	return nil
}

func (c command) judge(status, output string) error {
	if !slices.Contains(c.Exits, status) {
		return fmt.Errorf("exit status %s, want %s", status, strings.Join(c.Exits, " or "))
	}
	unwrap := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	for _, want := range c.Prints {
		if !strings.Contains(unwrap(output), unwrap(want)) {
			return fmt.Errorf("it did not print %q", want)
		}
	}
	return nil
}

// scratch makes a folder that passes for a clone. The libraries stay in the
// checkout, where Go has them cached, and the module's path lets it import the internal ones.
func scratch(t *testing.T) string {
	dir := t.TempDir()
	checkout, err := filepath.Abs("..")
	for _, name := range []string{"cmd", "examples", "testdata"} {
		err = errors.Join(err, os.CopyFS(filepath.Join(dir, name), os.DirFS(filepath.Join(checkout, name))))
	}
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("sh", "-c", `go mod init example.com/osubench/cmd/scratch && go work init . "$0"`, checkout)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return dir
}

var (
	word     = regexp.MustCompile(`(?:'[^']*'|"[^"]*"|[^\s'";|&()])+|[;|&()\n]`)
	operator = regexp.MustCompile(`^(?:[;|&()\n]|\d?[<>])`)
	unquote  = strings.NewReplacer(`'`, "", `"`, "")
)

// parse has our binaries read their arguments in a command, and do nothing: they are also given --help.
func parse(text string) error {
	text = strings.ReplaceAll(comment.ReplaceAllString(text, ""), "\\\n", " ")
	words := append(word.FindAllString(text, -1), ";")
	for i, program := range words {
		if program != "osubench" && program != "diagnose" {
			continue
		}
		var args []string
		for _, w := range words[i+1:][:slices.IndexFunc(words[i+1:], operator.MatchString)] {
			args = append(args, unquote.Replace(w))
		}
		name := 0 // --help follows the command's name, and must not go to the program of osubench run
		if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
			name = 1
		}
		out, err := exec.Command(program, slices.Concat(args[:name], []string{"--help"}, args[name:])...).CombinedOutput()
		if err != nil {
			return fmt.Errorf("%s\n%s", text, out)
		}
		// What diagnose does not know is a file's name.
		if program == "osubench" && name == 1 && strings.Contains(string(out), "\nBenchmarks:") {
			return fmt.Errorf("%s\nosubench has no command %s", text, args[0])
		}
	}
	return nil
}

func TestFaultsOfAPageAreFound(t *testing.T) {
	for block, want := range map[string]string{
		"x=1\ntest $x = 1\necho a  b # prints: a b": "<nil>",
		"true\nfalse | true":                        "line 3: false | true\nexit status 1, want 0",
		"true # exits 1 or 2":                       "exit status 0, want 1 or 2",
		"echo a # prints: b":                        `did not print "b"`,
		"exit":                                      "did not finish",
	} {
		if got := fmt.Sprint(run(t, commandsOf("```sh\n"+block+"\n```"))); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", block, got, want)
		}
	}
	for text, want := range map[string]string{
		"srun -N2 osubench run --ssh 'ssh -p 22' ./a --its-own 2>&1 | diagnose - # diagnose --x": "<nil>",
		"srun osubench latency \\\n --absent":                                                    "unknown flag: --absent",
		"diagnose -- osubench run --absent a":                                                    "unknown flag: --absent",
		"true && diagnose shm a.log --nodes x":                                                   "invalid argument",
		"osubench absent":                                                                        "no command absent",
	} {
		if got := fmt.Sprint(parse(text)); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}
