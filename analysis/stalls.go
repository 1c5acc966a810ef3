package analysis

import (
	"fmt"
	"regexp"
	"slices"

	"example.com/osubench/analysis/stats"
	"example.com/osubench/benchmarks/result"
	"example.com/osubench/internal/words"
)

const (
	// shortestStall, in microseconds, is longer than an interrupt and shorter than another task's turn on the CPU.
	shortestStall = 100
	// A launch is disturbed if stalls recur and take a share of its time that would change a conclusion.
	leastStalls, leastLostShare = 5, 0.1
)

// stalls sums up the samples of one launch. Times are microseconds.
type stalls struct {
	count       int
	lost, timed float64
	longest     float64
	longestAt   int // bytes
	// gaps are the times from one stall to the next of the same row.
	gaps []float64
	// latest has, for each row with stalls, the rank that the others waited for, or -1.
	latest []int
}

func (s stalls) disturbed() bool { return s.count >= leastStalls && s.lost >= leastLostShare*s.timed }

// blocksOf returns the microseconds that each sample's block of iterations took.
func (c *curve) blocksOf(point *result.Point) []float64 {
	scale := float64(max(point.Block, 1)) * c.messagesPerIteration()
	blocks := make([]float64, len(point.Samples))
	for i, sample := range point.Samples {
		blocks[i] = c.timeOf(point, float64(sample)) * scale
	}
	return blocks
}

func stallsAmong(blocks []float64) []stats.Outlier {
	return slices.DeleteFunc(stats.Outliers(blocks), func(o stats.Outlier) bool { return blocks[o.Index]-o.Level < shortestStall })
}

func (c *curve) stallsOf(m measurement) (s stalls) {
	for i := range m.Points {
		point := &m.Points[i]
		// clock is the time at which each block of iterations began.
		blocks, clock := c.blocksOf(point), make([]float64, len(point.Samples)+1)
		for j, block := range blocks {
			clock[j+1] = clock[j] + block
		}
		s.timed += clock[len(blocks)]
		previous, lostBefore := -1, s.lost
		for _, o := range stallsAmong(blocks) {
			lost := blocks[o.Index] - o.Level
			if s.count, s.lost = s.count+1, s.lost+lost; lost > s.longest {
				s.longest, s.longestAt = lost, point.Bytes
			}
			if previous >= 0 {
				s.gaps = append(s.gaps, clock[o.Index]-clock[previous])
			}
			previous = o.Index
		}
		if previous >= 0 && waitsForAll.MatchString(m.Benchmark) {
			s.latest = append(s.latest, lateRank(point, s.lost-lostBefore))
		}
	}
	return s
}

// waitsForAll matches the collectives that no rank can leave before all have entered.
var waitsForAll = regexp.MustCompile(`^(?:all|barrier|reduce_scatter)`)

// lateRank returns the rank whose clock missed a good part of the lost time, or -1.
// The rank that comes late to a collective is the one that does not wait in it.
func lateRank(p *result.Point, lost float64) int {
	if len(p.PerRank) < 2 {
		return -1
	}
	sorted := slices.Sorted(slices.Values(p.PerRank))
	if (sorted[1]-sorted[0])*float64(p.Iterations) < lost/4 {
		return -1
	}
	return slices.Index(p.PerRank, sorted[0])
}

// stallsInSamples judges raw samples. Launches are the trials: it warns only if most were disturbed.
var stallsInSamples = eachCurve(func(c *curve) (Finding, bool) {
	var all stalls
	var disturbed []measurement
	for _, m := range c.measurements {
		if s := c.stallsOf(m); s.disturbed() {
			disturbed = append(disturbed, m)
			all.count, all.lost, all.timed = all.count+s.count, all.lost+s.lost, all.timed+s.timed
			all.gaps, all.latest = append(all.gaps, s.gaps...), append(all.latest, s.latest...)
			if s.longest > all.longest {
				all.longest, all.longestAt = s.longest, s.longestAt
			}
		}
	}
	if disturbed == nil {
		return Finding{}, false
	}
	f := c.jitterFinding(fmt.Sprintf("The ranks of %s were held up again and again: stalls took %.0f%% of the time in %d of %d launches.",
		c.name(), 100*all.lost/all.timed, len(disturbed), len(c.measurements)))
	if 2*len(disturbed) <= len(c.measurements) {
		f.Severity = Info
	} else if len(disturbed) > 1 {
		f.Confidence = Observed
	}
	f.Evidence = []string{fmt.Sprintf("%s took %s; the longest was %s, at %s (%s).",
		words.Count(all.count, "stall"), words.Time(all.lost), words.Time(all.longest), words.Bytes(all.longestAt), c.file)}
	if period, regular := stats.Period(all.gaps); regular {
		f.Evidence = append(f.Evidence, fmt.Sprintf("They come every %s of timed work, like a timer or the scheduler's turns.", words.Time(period)))
	}
	if rank, rows := mostOftenLate(all.latest, c.ranks); rows > 0 {
		f.Ranks = []int{rank}
		f.Evidence = append(f.Evidence, fmt.Sprintf("The others waited for rank %d in %d of the %s with stalls%s.",
			rank, rows, words.Count(len(all.latest), "row"), whereRankRan(disturbed[0].launch, rank)))
	}
	f.Evidence = append(f.Evidence, hostConditions(disturbed[0].launch)...)
	return f, true
})

// mostOftenLate returns the rank that was late in more rows than chance allows, and in how many; or no rows.
func mostOftenLate(latest []int, ranks int) (rank, rows int) {
	counts, trials := map[int]int{}, 0
	for _, late := range latest {
		if late >= 0 {
			trials++
			if counts[late]++; counts[late] > rows {
				rank, rows = late, counts[late]
			}
		}
	}
	if !stats.BeyondChance(rows, trials, 1/float64(max(ranks, 2))) {
		return 0, 0
	}
	return rank, rows
}

func whereRankRan(launch *result.Launch, number int) string {
	for _, rank := range launch.Ranks {
		if rank.Rank == number && !rank.CPUs.IsZero() {
			return "; it ran on " + nameCPUs(rank.CPUs) + ofHost(host{name: rank.Host})
		}
	}
	return ""
}

// hostConditions gives what the hosts recorded of other work during a launch.
func hostConditions(launch *result.Launch) (evidence []string) {
	for _, state := range launch.States {
		if state.Load != nil && *state.Load >= 1 {
			evidence = append(evidence, fmt.Sprintf("The load of %s was %.1f at the start.", state.Host, *state.Load))
		}
		if state.StealSeconds != nil && *state.StealSeconds > 0 {
			evidence = append(evidence, fmt.Sprintf("The hypervisor withheld %s from %s.", spellSeconds(*state.StealSeconds), state.Host))
		}
	}
	return evidence
}
