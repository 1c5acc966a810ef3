package reading

import (
	"strings"
	"testing"

	"example.com/osubench/benchmarks/result"
)

func TestProgramsLineUp(t *testing.T) {
	name := func(command, program string) string {
		run := &result.Run{Source: result.Source{Command: strings.Fields("osubench run " + command), Program: strings.Fields(program)}}
		return OfJob(run, &result.Launch{WallSeconds: 1})[0].Row.Table.String()
	}
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{name("-hosts a,b app secret", "app secret"), name("-hosts b,a app secret", "app secret"), true},
		{name("app secret", "app secret"), name("app other", "app other"), false},
		{name("--json a app secret", ""), name("--json=b app secret", ""), true},
		{name("--json a app --json x", ""), name("--json a app --json y", ""), false},
		{name("--json", ""), name("app", ""), false},
	} {
		if (c.a == c.b) != c.same || strings.Contains(c.a, "secret") {
			t.Errorf("%s against %s: want no argument shown, and same = %v", c.a, c.b, c.same)
		}
	}
}
