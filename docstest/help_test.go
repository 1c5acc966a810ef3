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
