package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/osubench/analysis/stats"
	"example.com/osubench/internal/words"
)

var latencyCliff = Detector{
	Name:    "latency-cliff",
	Topic:   Jitter,
	Doc:     "time jumps at one size, far beyond what a change of protocol costs, and stays up",
	Applies: hasCurves,
	Needs:   needsSizes,
	Run:     eachCurve(findCliff),
}

var protocolStep = Detector{
	Name:    "protocol-step",
	Topic:   Jitter,
	Doc:     "time changes level at one size, as it does where a library changes protocol",
	Applies: hasCurves,
	Needs:   needsSizes,
	Run:     eachCurve(findSteps),
}

// leastRows is the fewest rows that have a shape: one, and a neighbour on each side.
const leastRows = 3

func needsSizes(p *Pass) string {
	if !slices.ContainsFunc(p.curves, func(c *curve) bool { return len(c.rows) >= leastRows }) {
		return "a benchmark's table of three sizes or more, such as that of osu_latency"
	}
	return ""
}

// isCliff tells a wait from a change of protocol. That adds a handshake and a system call or two:
// up to about ten times the fastest messages, and never tens of microseconds on top.
func (c *curve) isCliff(s stats.Step) bool {
	const ratio, microseconds = 20, 50
	return s.Ratio >= ratio && c.rows[s.To].time >= microseconds
}

func (c *curve) cliff() (stats.Step, bool) {
	i := slices.IndexFunc(c.steps, c.isCliff)
	if i < 0 || c.crowded {
		return stats.Step{}, false
	}
	return c.steps[i], true
}

func findCliff(c *curve) (Finding, bool) {
	step, found := c.cliff()
	if !found {
		return Finding{}, false
	}
	from, to := c.rows[step.From], c.rows[step.To]
	f := Finding{
		Severity: Warning, Confidence: Suspected,
		Summary: fmt.Sprintf("In %s, messages of %s take %.0f times as long as those of %s. A change of protocol costs far less: something makes them wait.",
			c.name(), words.Bytes(to.Bytes), to.time/from.time, words.Bytes(from.Bytes)),
		Evidence: []string{c.describeStep(step)},
		Fix:      "If the jump moves with the eager limit, the protocol for large messages is at fault: " + adviceFor(c.tool, eagerLimits) + ".",
	}
	if step.To == len(c.rows)-1 {
		f.Evidence = append(f.Evidence, "That is the last row, so it may be a passing stall: run again, up to a larger size.")
	}
	// Linux delays an acknowledgement by 40 ms, and resends after 200 ms at the earliest.
	const delayedAck = 40_000
	if (to.time-from.time)*c.messagesPerIteration() >= 0.9*delayedAck {
		f.Evidence = append(f.Evidence, "Over TCP, 40 ms an exchange is a delayed acknowledgement, and 200 ms a lost packet.")
		f.Fix += " Over TCP, see that the library sets TCP_NODELAY and that all hosts and switches have one MTU."
	}
	return f, true
}

func findSteps(c *curve) (Finding, bool) {
	// Lesser steps come from caches filling, and are not worth a reader's time.
	const notable = 2
	if _, ticks := c.waitsForTicks(); ticks || c.crowded {
		return Finding{}, false
	}
	f := Finding{
		Severity: Info, Confidence: Suspected,
		Fix: "None is needed. If your messages are near such a size, try moving the switch: " + adviceFor(c.tool, eagerLimits) + ".",
	}
	var sizes []string
	for _, s := range c.steps {
		// A fall from the first row is its warming up.
		if c.isCliff(s) || s.Ratio < notable && (s.Ratio > 1.0/notable || s.From == 0) || c.coresMoved(s) {
			continue
		}
		f.Evidence, sizes = append(f.Evidence, c.describeStep(s)), append(sizes, words.Bytes(c.rows[s.To].Bytes))
	}
	f.Summary = fmt.Sprintf("The level of %s changes at %s. That is usual where a library changes protocol or algorithm.", c.name(), strings.Join(sizes, " and "))
	if !c.hasSamples() {
		f.Summary += " A step that is elsewhere in the next run came from the machine, as when a hypervisor moves the cores apart."
	}
	return f, len(sizes) > 0
}

// coresMoved reports whether a bare cache line's time changed with a step, and nothing in the library did.
func (c *curve) coresMoved(s stats.Step) bool {
	from, to := c.rows[s.From], c.rows[s.To]
	if from.HandOffMicroseconds == 0 || to.HandOffMicroseconds == 0 || methodOf(from) != methodOf(to) {
		return false
	}
	change := to.HandOffMicroseconds / from.HandOffMicroseconds
	return s.Ratio > 1 && change >= leastChange || s.Ratio < 1 && change <= 1/leastChange
}

func methodOf(r row) string { return cmp.Or(r.Algorithm, r.Protocol) }

func (c *curve) describeStep(s stats.Step) string {
	from, to := c.rows[s.From], c.rows[s.To]
	text := fmt.Sprintf("%s, then %s (%s)", c.show(from), c.show(to), c.cite(from, to))
	if a, b := methodOf(from), methodOf(to); a != b && a != "" && b != "" {
		text += fmt.Sprintf(", where %s gives way to %s", a, b)
	}
	if s.Ratio < 1 {
		text += ": the larger message is the faster, so a switch here comes too late"
	}
	return text
}
