package docstest

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	examples   = regexp.MustCompile(`\nExamples:\n((?:.+\n)+)`)
	subcommand = regexp.MustCompile(`(?m)^([\w-]+)\t`)
)

func TestEveryCommandHasExamples(t *testing.T) {
	for _, program := range []string{"osubench", "diagnose"} {
		offered, err := exec.Command(program, "__complete", "").Output()
		names := subcommand.FindAllStringSubmatch(string(offered), -1)
		if err != nil || len(names) == 0 {
			t.Fatalf("%s completes no command: %v\n%s", program, err, offered)
		}
		checkExamples(t, program)
		for _, name := range names {
			if !slices.Contains([]string{"help", "completion"}, name[1]) { // cobra's own
				checkExamples(t, program, name[1])
			}
		}
	}
}

func checkExamples(t *testing.T, command ...string) {
	name := strings.Join(command, " ")
	help, err := exec.Command(command[0], append(command[1:], "--help")...).Output()
	found := examples.FindStringSubmatch(string(help))
	if err != nil || found == nil || !strings.Contains(found[1], name) {
		t.Errorf("%s --help has no example of it: %v\n%s", name, err, help)
		return
	}
	if err := parse(found[1]); err != nil {
		t.Errorf("an example of %s is wrong:\n%v", name, err)
	}
}

// The function that is defined here stands in for the bash-completion package.
const pressTab = `
	_get_comp_words_by_ref() { words=("${COMP_WORDS[@]}") cword=$COMP_CWORD cur=${COMP_WORDS[-1]} prev=${COMP_WORDS[-2]}; }
	source <("$1" completion bash)
	COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
	"__start_$1"
	echo "${COMPREPLY[@]}"`

func TestBashCompletes(t *testing.T) {
	for typed, want := range map[string]string{
		"diagnose bin":                "binding",
		"diagnose shm --form":         "--format",
		"osubench allto":              "alltoallv",
		"osubench allgather --launc":  "--launches",
		"osubench run -np 2 --emulat": "--emulate-nodes",
	} {
		out, err := exec.Command("bash", append([]string{"-c", pressTab, "bash"}, strings.Fields(typed)...)...).Output()
		if err != nil || !slices.Contains(strings.Fields(string(out)), want) {
			t.Errorf("%s completes to %q, want %s: %v", typed, out, want, err)
		}
	}
}
