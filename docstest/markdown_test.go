package docstest

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// A command is one shell command of a page, and what the page says of it.
type command struct {
	Line   int
	Text   string
	NotRun bool
	Exits  []string
	Prints []string
}

var (
	comment  = regexp.MustCompile(`(?m)(?:^|\s)#\s(.*)$`)
	exits    = regexp.MustCompile(`\bexits (\d+(?: or \d+)*)`)
	codeSpan = regexp.MustCompile("`([^`]+)`")
	// A span that has a placeholder or a choice, or ends with a flag, is not for typing as it is.
	mention = regexp.MustCompile(` [A-Z]+\b|\[|\.\.\.|\\\|| -\S+$`)
)

// commandsOf returns the commands of a page, in order.
func commandsOf(markdown string) (commands []command) {
	lines := strings.Split(markdown, "\n")
	notRun := false
	for i := 0; i < len(lines); i++ {
		line := strings.TrimSpace(lines[i])
		if language, isFence := strings.CutPrefix(line, "```"); isFence {
			start := i + 1
			for i++; i < len(lines) && strings.TrimSpace(lines[i]) != "```"; {
				i++
			}
			if language == "sh" || language == "console" {
				commands = append(commands, commandsOfBlock(lines[start:i], start+1, language == "console", notRun)...)
			}
		}
		for _, span := range codeSpan.FindAllStringSubmatch(line, -1) {
			if !mention.MatchString(span[1]) {
				commands = append(commands, command{Line: i + 1, Text: span[1], NotRun: true})
			}
		}
		if line != "" {
			notRun = strings.HasPrefix(line, "<!-- not run")
		}
	}
	return commands
}

func commandsOfBlock(lines []string, firstLine int, console, notRun bool) (commands []command) {
	for i := 0; i < len(lines); i++ {
		text, prompted := strings.CutPrefix(strings.TrimSpace(lines[i]), "$ ")
		switch last := len(commands) - 1; {
		case text == "":
		case prompted || !console && !strings.HasPrefix(text, "#"):
			c := command{Line: firstLine + i, Text: text, NotRun: notRun, Exits: []string{"0"}}
			for ; i+1 < len(lines) && !isComplete(c.Text); i++ {
				c.Text += "\n" + lines[i+1]
			}
			c.readComments(c.Text)
			commands = append(commands, c)
		case last < 0:
		case console:
			commands[last].Prints = append(commands[last].Prints, text)
		default:
			commands[last].readComments(text)
		}
	}
	return commands
}

// isComplete asks bash, which warns of an open here-document and passes a last backslash.
func isComplete(text string) bool {
	complaint, err := exec.Command("bash", "-n", "-c", text).CombinedOutput()
	return err == nil && len(complaint) == 0 && !strings.HasSuffix(text, `\`)
}

func (c *command) readComments(text string) {
	for _, found := range comment.FindAllStringSubmatch(text, -1) {
		before, printed, prints := strings.Cut(found[1], "prints: ")
		if statuses := exits.FindStringSubmatch(before); statuses != nil {
			c.Exits = strings.Split(statuses[1], " or ")
		}
		if prints {
			c.Prints = append(c.Prints, printed)
		}
	}
}

func TestReadingAPage(t *testing.T) {
	page := strings.ReplaceAll(`Type 'osubench plan', or 'osubench run PROGRAM'.
'''sh
false  # exits 1, and prints: a b
# prints: it exits 3
for i in 1 2; do
  echo \
    $i
done   # exits 0 or 1
'''
<!-- not run: needs Slurm -->

'''sh
srun x
'''
'''console
$ echo "#one"
#one
'''
'''go
x := 'a b'
'''`, "'", "`")
	want := []command{
		{Line: 1, Text: "osubench plan", NotRun: true},
		{Line: 3, Text: "false  # exits 1, and prints: a b", Exits: []string{"1"}, Prints: []string{"a b", "it exits 3"}},
		{Line: 5, Text: "for i in 1 2; do\n  echo \\\n    $i\ndone   # exits 0 or 1", Exits: []string{"0", "1"}},
		{Line: 13, Text: "srun x", NotRun: true, Exits: []string{"0"}},
		{Line: 16, Text: `echo "#one"`, Exits: []string{"0"}, Prints: []string{"#one"}},
	}
	if diff := cmp.Diff(want, commandsOf(page)); diff != "" {
		t.Error(diff)
	}
}
