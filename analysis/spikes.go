package analysis

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/osubench/analysis/stats"
	"example.com/osubench/internal/words"
)

// notableSpikes returns the spikes that are no change of protocol, the highest first.
func (c *curve) notableSpikes() []stats.Spike {
	// A change of protocol can cut the time by 40%, so one spike must be higher than that, or there must be two.
	const unmistakable = 2
	if _, ticks := c.waitsForTicks(); ticks || c.hasSamples() || len(c.spikes) == 1 && c.spikes[0].Height < unmistakable {
		return nil
	}
	return slices.SortedStableFunc(slices.Values(c.spikes), func(a, b stats.Spike) int { return cmp.Compare(b.Height, a.Height) })
}

// spikesInCurves judges tables that have only a mean for each size. A change of protocol, or of
// the machine's state, lasts; a row that rises and is followed by a faster, larger one was disturbed.
var spikesInCurves = eachCurve(func(c *curve) (Finding, bool) {
	spikes := c.notableSpikes()
	if len(spikes) == 0 {
		return Finding{}, false
	}
	f := c.jitterFinding(fmt.Sprintf("Timings are jumpy: %s has %s, up to %.1f times the rows around. "+
		"A larger message is never that much faster, so something held the ranks up.", c.name(), words.Count(len(spikes), "spike"), spikes[0].Height))
	for _, s := range spikes {
		rows := c.rows[s.First : s.Last+1]
		peak := slices.MaxFunc(rows, func(a, b row) int { return cmp.Compare(a.time, b.time) })
		f.Evidence = append(f.Evidence, fmt.Sprintf("%s (%s), between %s and %s",
			c.show(peak), c.cite(rows...), c.show(c.rows[s.First-1]), c.show(c.rows[s.Last+1])))
	}
	return f, true
})

func (c *curve) jitterFinding(summary string) Finding {
	f := Finding{Severity: Warning, Confidence: Suspected, Summary: summary}
	if c.crowded {
		f.Summary += " This is a symptom of ranks that take turns on a CPU."
		f.Fix = "Give each rank a CPU of its own first, and then measure again."
		return f
	}
	f.Fix = "Run again: noise moves to other sizes, and a fault of the library stays. Run diagnose jitter on the host to see what else uses its CPUs, " +
		"ask for the host alone (Slurm: --exclusive), and bind each rank to a core: " + dialectOf(c.tool).policy + "."
	return f
}
