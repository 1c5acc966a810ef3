package analysis

import (
	"fmt"
	"math"
	"slices"

	"example.com/osubench/benchmarks/result"
	"example.com/osubench/internal/words"
)

// What a small message between two ranks of one host costs, in microseconds, tells how it travels.
const (
	// slowestShm is a few cache lines crossing between sockets, at about half a microsecond each.
	slowestShm = 2
	// slowestLoopback is a system call at each end and the network stack between, even in a sandbox.
	slowestLoopback = 50
)

// schedulerTicks are the periods of Linux's timer at 250, 100, 300 and 1000 Hz, in microseconds.
var schedulerTicks = []float64{4000, 10_000, 10_000.0 / 3, 1000}

// rounds is how many messages, one after another, a row's time covers at the least.
// A collective of unknown size is allowed those of four ranks.
func (c *curve) rounds() float64 {
	switch {
	case c.isPairwise():
		return 1
	case c.ranks == 0:
		return 2
	}
	return max(1, math.Ceil(math.Log2(float64(c.ranks))))
}

// showsFixedCost reports whether floor can be put down to each message and not to the number of ranks.
// Many ranks slow a collective too, but then its time soon grows with size, as each adds data to copy.
func (c *curve) showsFixedCost(floor row) bool {
	const fewPages, flat = 8 << 10, 3
	if c.isPairwise() || c.ranks == 2 {
		return true
	}
	return slices.ContainsFunc(c.rows, func(r row) bool { return r.Bytes >= fewPages && r.time < flat*floor.time })
}

// waitsForTicks reports whether small messages take as long as the scheduler
// leaves a spinning rank on its CPU, with the evidence.
func (c *curve) waitsForTicks() (evidence string, waits bool) {
	floor, ok := c.floor()
	if !ok || c.hosts > 1 && c.ranks == c.hosts {
		return "", false
	}
	evidence = fmt.Sprintf("The fastest small row is %s (%s)", c.show(floor), c.cite(floor))
	if tick, ok := c.tick(); ok {
		return evidence + fmt.Sprintf("; exchanges last whole scheduler ticks of %s.", words.Time(tick)), true
	}
	// Within a host nothing else takes a tick. Between hosts, a long link does.
	tooSlow := floor.time > slowestLoopback*c.rounds() && floor.time*c.messagesPerIteration() >= slices.Min(schedulerTicks)
	return evidence + ", which is far too slow even for TCP within a host.", c.hosts == 1 && tooSlow && c.showsFixedCost(floor)
}

// tick returns the scheduler tick that most small rows, and three at least, last a few of.
func (c *curve) tick() (float64, bool) {
	const tolerance, mostTicks = 0.01, 8
	rows := c.smallRows()
	for _, tick := range schedulerTicks {
		whole := 0
		for _, r := range rows {
			ticks := r.time * c.messagesPerIteration() / tick
			if n := math.Round(ticks); n >= 1 && n <= mostTicks && math.Abs(ticks-n) <= tolerance {
				whole++
			}
		}
		if whole >= leastRows && 2*whole > len(rows) {
			return tick, true
		}
	}
	return 0, false
}

// ticksInCurves suspects ranks on one CPU where no binding shows them there.
var ticksInCurves = eachCurve(func(c *curve) (Finding, bool) {
	evidence, waits := c.waitsForTicks()
	// The masks in a result file are real ones, so there the other party is a stranger, which is jitter.
	if !waits || c.crowded || c.tool == result.ToolOsubench && len(c.measurements[0].launch.Ranks) > 0 {
		return Finding{}, false
	}
	return Finding{
		Severity: Error, Confidence: Suspected,
		Summary: fmt.Sprintf("Ranks seem to share a CPU: in %s, each exchange waits until the scheduler takes the CPU from a spinning rank. "+
			"Either they are bound to the same CPU, or the job has too few.", c.name()),
		Evidence: []string{evidence, "A launcher's report of bindings can be untrue; diagnose --pid on the running job shows the real ones."},
		Fix:      "Start no more ranks than the job has cores, remove any taskset around them, and give each its own: " + dialectOf(c.tool).policy + ".",
	}, true
})

// shmVerdict judges a table's floor. It returns what it needs, or else whether the floor is the network's.
func (c *curve) shmVerdict() (needs string, missing bool) {
	floor, ok := c.floor()
	_, ticks := c.waitsForTicks()
	// A stream that is acknowledged every few messages times round trips.
	window := c.series().Params.Window
	switch {
	case c.tool == result.ToolOsubench, len(pairsOnTCP(c.measurements[0].launch)) > 0: // what it used is known
		return "", false
	case !ok || window > 0 && window < 8:
		return "a table with small messages in host memory, such as that of osu_latency", false
	case c.hosts == 0:
		return "the number of nodes: pass --nodes", false
	case c.hosts > 1:
		return "a run within one host: between hosts, the network hides the cost of shared memory", false
	case floor.time <= slowestShm*c.rounds():
		return "", false
	case ticks || c.crowded:
		return "a run in which each rank has a CPU to itself", false
	case !c.showsFixedCost(floor):
		return "osu_latency on two ranks of the host: many ranks alone could make this collective so slow", false
	}
	return "", true
}

var shmInCurves = eachCurve(func(c *curve) (Finding, bool) {
	if c.placement.SharedMemoryOff && len(c.measurements[0].launch.Ranks) == 0 && (c.hosts == 0 || c.ranks > c.hosts) {
		origin := c.series().Points[0].Origin
		return shmTurnedOff(fmt.Sprintf("The heading of the table at %s:%d says so.", origin.File, origin.Line)), true
	}
	if _, missing := c.shmVerdict(); !missing {
		return Finding{}, false
	}
	floor, _ := c.floor()
	return Finding{
		Severity: Warning, Confidence: Suspected,
		Summary: fmt.Sprintf("The ranks of %s are on one host, yet a small message takes %s, where shared memory takes well under %s. "+
			"They seem to talk through the network stack or adapter.", c.name(), words.Time(floor.time), words.Time(slowestShm*c.rounds())),
		Evidence: []string{
			fmt.Sprintf("The fastest small row is %s (%s).", c.show(floor), c.cite(floor)),
			"Ranks that share a CPU and yield it look the same; diagnose --pid on the running job tells the two apart.",
		},
		Fix: "See that /dev/shm has room (df -h /dev/shm), and turn shared memory on: " + adviceFor(c.tool, shmOn) + ".",
	}, true
})
