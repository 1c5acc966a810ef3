package analysis

import (
	"fmt"
	"slices"

	"example.com/osubench/benchmarks/result"
	"example.com/osubench/internal/words"
)

// minPressureWatch is the least time for which a socket must stay full, or memory keep growing.
const minPressureWatch = 0.5

// uncounted returns the watched launches without counters, which say more than /proc can.
func uncounted(p *Pass) []watchedLaunch {
	return slices.DeleteFunc(p.watched(), func(w watchedLaunch) bool { return hasCounters(w.launch) })
}

func needsOfLivePressure(p *Pass) string {
	watched := uncounted(p)
	if len(watched) == 0 {
		return "a job to watch (-- COMMAND or --pid N), a result file or timeline of this version of osubench (--json, --trace), or the table of osubench flood"
	}
	for _, w := range watched {
		switch {
		case w.SocketsUnread != "":
			return "the ranks' sockets, but " + w.SocketsUnread
		case w.launch.WallSeconds < 2*minPressureWatch:
			return "a job that is watched for a second or more"
		case len(pairsOnTCP(w.launch)) == 0 && !slices.ContainsFunc(w.Growth, isLasting):
			return "ranks that talk over TCP, or the counters of a job that osubench starts: /proc shows no queue in shared memory. No rank's memory kept growing"
		}
	}
	return ""
}

// A healthy stream fills a socket too, but its receiver then drains it fast, or works in the kernel to do so.
const (
	minStalledShare = 0.5
	maxKernelShare  = 0.15
	maxDrainRate    = 200e6 // bytes a second
)

func isStalled(b result.Backlog, running float64) bool {
	return b.Seconds >= minPressureWatch && b.StalledSeconds >= minStalledShare*b.Seconds &&
		b.KernelSeconds < maxKernelShare*running*b.Seconds && float64(b.DrainedBytes) < maxDrainRate*running*b.Seconds
}

// cpuShareOf is the share of the time in which a rank was not kept from a CPU.
func (w watchedLaunch) cpuShareOf(rank int) float64 {
	for _, s := range w.Scheduling {
		if s.Rank == rank && s.Seconds > 0 {
			return 1 - (s.WaitSeconds+s.StealSeconds)/s.Seconds
		}
	}
	return 1
}

func fullSockets(p *Pass) (findings []Finding) {
	for _, w := range uncounted(p) {
		f := Finding{Severity: Warning, Confidence: Observed, Fix: pressureFix}
		var senders []int
		var longest float64
		for _, b := range w.Backlogs {
			if !isStalled(b, w.cpuShareOf(b.To)) {
				continue
			}
			f.Ranks, senders, longest = append(f.Ranks, b.To), append(senders, b.From), max(longest, min(b.StalledSeconds, b.Seconds))
			f.Evidence = append(f.Evidence, fmt.Sprintf(
				"The socket from rank %d to rank %d stayed full for %s, with %s unsent and %s unread. Rank %d read %.1f MB/s, and spent %s of the time in the kernel.",
				b.From, b.To, spellSeconds(b.Seconds), mebibytes(b.UnsentBytes), mebibytes(b.UnreadBytes),
				b.To, float64(b.DrainedBytes)/b.Seconds/1e6, percentOf(b.KernelSeconds, b.Seconds)))
		}
		if f.Ranks = sortedSet(f.Ranks); len(f.Ranks) == 0 {
			continue
		}
		switch {
		case longest < minHeldShare*w.launch.WallSeconds:
			f.Severity = Info
		case longest >= severeHeldShare*w.launch.WallSeconds:
			f.Severity = Error
		}
		f.Summary = fmt.Sprintf("A slow receiver on %s (rank %s) left its sockets full: the data of %s could not move for up to %s of the time watched.",
			w.Host, listNumbers(f.Ranks), words.Count(len(sortedSet(senders)), "rank"), percentOf(min(longest, w.launch.WallSeconds), w.launch.WallSeconds))
		findings = append(findings, f)
	}
	return findings
}

// A queue grows step after step, and in few ranks. Ranks that set up their data grow alike.
const (
	minGrowthSteps = 3
	minGrowthBytes = 16 << 20
	maxPeerGrowth  = 0.25
)

func isLasting(g result.Growth) bool {
	return g.Steps >= minGrowthSteps && g.Seconds >= minPressureWatch && g.Bytes >= minGrowthBytes
}

func growingRanks(p *Pass) (findings []Finding) {
	for _, w := range uncounted(p) {
		// The median rank's, rounded down so that of two ranks it is the other's.
		gains := make([]int64, max(len(w.launch.Ranks)-len(w.Growth), 0))
		for _, g := range w.Growth {
			gains = append(gains, g.Bytes)
		}
		slices.Sort(gains)
		f := Finding{Severity: Info, Confidence: Suspected}
		for _, g := range w.Growth {
			usual := gains[(len(gains)-1)/2]
			if !isLasting(g) || float64(usual) > maxPeerGrowth*float64(g.Bytes) {
				continue
			}
			end := "It then stopped, as it would after reading input too."
			if g.Ongoing {
				f.Severity, end = Warning, "It was still growing at the last sample."
			}
			f.Ranks = append(f.Ranks, g.Rank)
			f.Evidence = append(f.Evidence, fmt.Sprintf("Rank %d grew by %s in %s, in each of %d samples, while the median rank grew by %s. %s",
				g.Rank, mebibytes(g.Bytes), spellSeconds(g.Seconds), g.Steps, mebibytes(usual), end))
		}
		if len(f.Ranks) > 0 {
			f.Summary = fmt.Sprintf("The memory of rank %s on %s kept growing, as it does when messages are sent faster than they are received. A leak looks the same.",
				listNumbers(f.Ranks), w.Host)
			f.Fix = "To test it, make every 100th send synchronous (MPI_Ssend): a queue then stops growing, and a leak does not. " +
				"That bounds the memory and gains no time. For time, make the receiver faster, or send fewer, larger messages."
			findings = append(findings, f)
		}
	}
	return findings
}
