package compare

import (
	"strings"
	"testing"

	"example.com/osubench/benchmarks/result"
)

func TestHostOrderIsADifference(t *testing.T) {
	side := func(hosts string) *Side {
		run := &result.Run{Launches: make([]result.Launch, 1)}
		for _, host := range strings.Split(hosts, "") {
			run.Hosts = append(run.Hosts, result.Host{Name: host})
			run.Launches[0].Ranks = append(run.Launches[0].Ranks, result.Rank{Host: host})
		}
		return &Side{runs: []*result.Run{run}}
	}
	for next, want := range map[string]string{"bacdefgh": "host order", "abcdefhg": "host order", "abcdefgx": "host"} {
		found := (&comparison{base: side("abcdefgh"), next: side(next)}).differences(nil)
		if len(found) != 1 || found[0].What != want || want == "host order" && found[0].Base == found[0].New {
			t.Errorf("%s gave %v, want only %s", next, found, want)
		}
	}
}
