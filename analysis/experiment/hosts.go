package experiment

import (
	"errors"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"example.com/osubench/analysis"
	"example.com/osubench/benchmarks/result"
	"example.com/osubench/runtime/launch/hostfile"
)

var reorderHosts = &remedy{
	name: "host-order", action: "Changing the order of the hosts", answers: []string{"slow-link", "run-variance"}, tunes: true,
	hunch: func(s *study, _ *trial) (analysis.Finding, bool) {
		return analysis.Finding{
			ID: "host-order", Summary: "The order in which the job names its hosts decides which links its messages cross.",
			Fix: "Let diagnose network propose an order.",
		}, s.namesHosts()
	},
	plan: func(s *study, t *trial, _ analysis.Finding) (treatment, error) {
		if !s.namesHosts() {
			return treatment{}, errors.New("the command has no list or file of three hosts or more")
		}
		return treatment{change: otherHostOrder, tookEffect: func(changed *trial) bool {
			return !slices.EqualFunc(t.launch().Ranks, changed.launch().Ranks, func(a, b result.Rank) bool {
				return a.Rank == b.Rank && a.Host == b.Host
			})
		}}, nil
	},
}

func (s *study) namesHosts() bool { return len(s.describe(otherHostOrder)) > 0 }

var (
	launcherName         = regexp.MustCompile(`(?:^|/)(?:mpirun|mpiexec|prterun)[^/]*$`)
	listFlag, fileFlag   = flagNamed("hosts?|H|hostlist"), flagNamed("hostfile|machinefile")
	hydraFileFlag        = flagNamed("f")
	listEntry, fileEntry = regexp.MustCompile(`(?:\[[^\]]*\]|[^,])+`), regexp.MustCompile(`(?m)^[ \t]*[^#\s].*`)
)

var otherHostOrder = change{edits: []edit{func(words []string, save func(string) string) {
	copyFile := func(path string) string {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			return path
		}
		if _, err := hostfile.Read(path); err != nil {
			return path
		}
		text, _ := os.ReadFile(path)
		if lines := reordered(fileEntry.FindAllString(strings.TrimPrefix(string(text), "\ufeff"), -1)); lines != nil {
			return save(strings.Join(lines, "\n") + "\n")
		}
		return path
	}
	flags := osubenchFlags(words)
	if at := slices.IndexFunc(words, launcherName.MatchString); at >= 0 {
		flags = beforeProgram(words[at+1:])
		setFlag(flags, hydraFileFlag, copyFile)
	}
	setFlag(flags, fileFlag, copyFile)
	setFlag(flags, listFlag, func(list string) string {
		if entries := reordered(listEntry.FindAllString(list, -1)); entries != nil && !strings.Contains(list, "$") {
			return strings.Join(entries, ",")
		}
		return list
	})
}}}

// beforeProgram cuts a launcher's arguments at the first that can be run and is no flag's value.
func beforeProgram(words []string) []string {
	for i, word := range words {
		if _, err := exec.LookPath(word); err == nil && (i == 0 || !strings.HasPrefix(words[i-1], "-")) {
			return words[:i]
		}
	}
	return words
}

// reordered sorts hosts by name, since names tend to follow the racks. If they are sorted already,
// it takes every second one and then the others, which gives each new neighbours.
// It returns nil for fewer than three, which have the same neighbours in any order.
func reordered(hosts []string) []string {
	sorted := slices.Sorted(slices.Values(hosts))
	if len(slices.Compact(slices.Clone(sorted))) < 3 {
		return nil
	}
	if !slices.Equal(sorted, hosts) {
		return sorted
	}
	var halves [2][]string
	for i, host := range hosts {
		halves[i%2] = append(halves[i%2], host)
	}
	return slices.Concat(halves[1], halves[0])
}
