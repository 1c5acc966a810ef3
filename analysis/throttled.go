package analysis

import (
	"fmt"
	"slices"

	"example.com/osubench/benchmarks/result"
	"example.com/osubench/internal/words"
)

var cpuThrottled = Detector{
	Name:    "cpu-throttled",
	Topic:   Jitter,
	Doc:     "a cgroup quota stops the ranks for part of each period",
	Applies: func(p *Pass) bool { return len(p.watched())+len(p.checkups()) > 0 },
	Needs:   func(*Pass) string { return "" },
	Run:     func(p *Pass) []Finding { return slices.Concat(throttledJobs(p), tightQuotas(p)) },
}

// isThrottled passes over the few periods that a burst, such as start-up, can use up,
// unless the quota is too small for the ranks in any case.
func isThrottled(t result.Throttling) bool {
	least := 3
	if t.Quota < float64(len(t.Ranks)) {
		least = 1
	}
	return t.Throttled >= least && t.Throttled*10 >= t.Periods
}

func throttledJobs(p *Pass) []Finding {
	var findings []Finding
	for _, w := range p.watched() {
		for _, t := range w.Throttling {
			if !isThrottled(t) {
				continue
			}
			threads := 0
			for _, rank := range w.launch.Ranks {
				if slices.Contains(t.Ranks, rank.Rank) {
					threads += max(len(rank.Threads), 1)
				}
			}
			f := Finding{
				Severity: Warning, Confidence: Observed, Ranks: t.Ranks,
				Summary: fmt.Sprintf("A quota of %.3g CPUs keeps stopping %s on %s. Once it is used up, they stand still until the next period.",
					t.Quota, words.Count(len(t.Ranks), "rank"), w.Host),
				Evidence: []string{fmt.Sprintf("The quota ran out in %d of %d periods (%s).", t.Throttled, t.Periods, t.File)},
				// If the quota would do for the ranks, something else in the cgroup is using it too.
				Fix: quotaFix(max(threads, int(t.Quota)+1)),
			}
			if t.Throttled*2 >= t.Periods {
				f.Severity = Error
			}
			findings = append(findings, f)
		}
	}
	return findings
}

// demand is the CPUs that a job on the host would use: one for each rank, or all if no ranks are known.
func (c checkedHost) demand() int {
	ranks := 0
	for _, launch := range c.run.Launches {
		for _, rank := range launch.Ranks {
			if rank.Host == c.host.Name {
				ranks++
			}
		}
	}
	if cpus := c.host.Allowed.Len(); ranks == 0 || ranks > cpus {
		return cpus
	}
	return ranks
}

func (c checkedHost) hasTightQuota() bool {
	return c.host.Quota > 0 && c.host.Quota < float64(c.demand())
}

func tightQuotas(p *Pass) []Finding {
	var findings []Finding
	for _, c := range p.checkups() {
		if c.hasTightQuota() && !c.hadJob() {
			findings = append(findings, Finding{
				Severity: Warning, Confidence: Suspected,
				Summary: fmt.Sprintf("A quota of %.3g CPUs would stop a job that keeps %s busy on %s, for part of every period.",
					c.host.Quota, words.Count(c.demand(), "CPU"), c.host.Name),
				Evidence: []string{fmt.Sprintf("%s sets the quota, and launchers count all of %s as free.", c.QuotaFile, nameCPUs(c.host.Allowed))},
				Fix:      quotaFix(c.demand()),
			})
		}
	}
	return findings
}

func quotaFix(cpus int) string {
	return fmt.Sprintf("Raise the quota to %s: docker run --cpus %[2]d, resources.limits.cpu: %[2]d in Kubernetes, or CPUQuota=%[2]d00%% in systemd. "+
		"Or limit the job by CPUs and not by time (docker run --cpuset-cpus), or start no more ranks than the quota has CPUs.", words.Count(cpus, "CPU"), cpus)
}
