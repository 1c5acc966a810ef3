package reading

import (
	"strings"
	"testing"
)

func TestProgramOf(t *testing.T) {
	for command, want := range map[string]string{
		"osubench run ./app -np 3": "./app -np 3",
		"osubench -np 4 run -hosts run,b --shm=off --show-binding app run": "app run",
		"osubench run -env A ... -env B=... --json a.json -- app":          "app",
		"osubench latency --json run":                                      "",
		"osubench run -np":                                                 "",
	} {
		if got := strings.Join(programOf(strings.Fields(command)), " "); got != want {
			t.Errorf("%s runs %q, want %q", command, got, want)
		}
	}
}
