package analysis

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.com/osubench/benchmarks/result"
	"example.com/osubench/runtime/topo"
)

var deadlock = Detector{
	Name:    "deadlock",
	Topic:   Backpressure,
	Doc:     "ranks wait on each other",
	Applies: func(p *Pass) bool { return len(standstills(p)) > 0 },
	Needs: func(p *Pass) string {
		ended := func(run *result.Run) bool {
			return slices.ContainsFunc(run.Launches, func(l result.Launch) bool { return hasCounters(&l) })
		}
		if len(standstills(p)) > 0 || slices.ContainsFunc(p.Runs, ended) {
			return ""
		}
		return "the result file or the error output of a job on osubench's runtime, which finds its own deadlocks"
	},
	Run: func(p *Pass) (findings []Finding) {
		for _, m := range standstills(p) {
			findings = append(findings, describeStandstill(m))
		}
		return findings
	},
}

// standstills returns each distinct report once. A watched job gives its own twice: in its log, and as its failure.
func standstills(p *Pass) (distinct []result.Message) {
	all := messagesOf(p, result.Deadlock)
	for _, run := range p.Runs {
		for _, launch := range run.Launches {
			if before, after, found := strings.Cut(launch.Failure, result.DeadlockText); found {
				m := result.Message{Trouble: result.Deadlock, Text: before + result.DeadlockText}
				for line := range strings.Lines(strings.TrimSpace(after)) {
					m.Waits = append(m.Waits, strings.TrimSpace(line))
				}
				if len(launch.Ranks) > 0 {
					m.Origin = launch.Ranks[0].Origin
				}
				all = append(all, m)
			}
		}
	}
	seen := map[string]bool{}
	for _, m := range append(all, messagesOf(p, result.Standstill)...) {
		if key := strings.Join(m.Waits, "\n"); !seen[key] {
			seen[key], distinct = true, append(distinct, m)
		}
	}
	return distinct
}

var (
	waitingRanks = regexp.MustCompile(`^ranks? ([\d,-]+) wait`)
	blockedSend  = regexp.MustCompile(` in (?:Send|Ssend) `)
)

func describeStandstill(m result.Message) Finding {
	f := Finding{
		Severity: Error, Confidence: Observed, Evidence: slices.Clone(m.Waits),
		Summary: "The job deadlocked: every rank was waiting, and no message was on its way.",
		Fix: "Check that each receive above has a send with the same peer, tag and communicator, and that all ranks make the same collective calls in the same order. " +
			"Ranks that all receive first must use Sendrecv, or start with Irecv.",
	}
	if m.Trouble == result.Standstill {
		f.Severity, f.Confidence = Warning, Suspected
		f.Summary = "Every rank was waiting for a long time, with no message on its way. That is a deadlock, unless a goroutine or timer released one."
	}
	if slices.ContainsFunc(m.Waits, blockedSend.MatchString) {
		f.Fix = "A send that is synchronous, long or out of credit waits for its receive, so ranks must not all send first: use Sendrecv, or post Irecv before the send. " +
			"Check too that each send above has a receive with the same peer, tag and communicator."
	}
	for _, wait := range m.Waits {
		if match := waitingRanks.FindStringSubmatch(wait); match != nil {
			ranks, _ := topo.ParseCPUSet(match[1]) // lists of ranks are written as those of CPUs are
			f.Ranks = append(f.Ranks, ranks.List()...)
		}
	}
	f.Ranks = sortedSet(f.Ranks)
	f.Evidence = append(f.Evidence, fmt.Sprintf("%s: %s", cite([]result.Rank{{Origin: m.Origin}}), m.Text))
	return f
}
