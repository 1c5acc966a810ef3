package compare

import (
	"maps"
	"math"
	"slices"

	"example.com/osubench/analysis/reading"
	"example.com/osubench/analysis/stats"
)

// A match is the samples of one row, grouped so that like meets like.
type match struct {
	groups []group
	// unlike means that the sides met different machine states, and are in one group all the same.
	unlike bool
	// unrecorded means that a side does not say which states it met.
	unrecorded bool
}

type group struct {
	base, next []sample
	// mayRise and mayFall are how far the machine alone can have moved the logarithm of the cost.
	mayRise, mayFall float64
}

// A matcher knows the states that the sides met.
type matcher struct {
	interleaved bool
	// base and next hold the typical hand-off of each side in each state.
	base, next map[reading.State]float64
}

// match takes the closest grouping that leaves enough for a test.
func (m matcher) match(base, next []sample) match {
	if m.interleaved {
		if pairs := (match{groups: pairUp(base, next)}); pairs.testable() {
			return pairs
		}
	}
	recorded := func(s sample) bool { return s.state != reading.Unrecorded }
	if !slices.ContainsFunc(base, recorded) || !slices.ContainsFunc(next, recorded) {
		return match{groups: []group{{base: base, next: next}}, unrecorded: true}
	}
	all := match{groups: []group{acrossStates(base, next)}, unlike: true}
	if like := (match{groups: m.byState(base, next)}); like.testable() || like.groups != nil && !all.testable() {
		return like
	}
	return all
}

// pairUp returns the launches that ran one after the other, unless the state is known to have changed.
func pairUp(base, next []sample) (pairs []group) {
	for i, b := range base {
		j, found := slices.BinarySearchFunc(next, b.launch, func(s sample, launch int) int { return s.launch - launch })
		if !found {
			continue
		}
		// A state that the new command brings about is no chance, but then no pair is left and the sides are unlike.
		if n := next[j]; b.state == n.state && b.state != reading.Changing || b.state == reading.Unrecorded || n.state == reading.Unrecorded {
			pairs = append(pairs, group{base: base[i : i+1], next: next[j : j+1]})
		}
	}
	return pairs
}

// byState groups the samples of each state that both sides met. Launches recorded together drift together, so no
// number of them averages the drift out. The hand-off runs none of the library's code, and so is a control for it.
func (m matcher) byState(base, next []sample) (groups []group) {
	for _, state := range slices.Sorted(maps.Keys(m.base)) {
		g := group{base: inState(base, state), next: inState(next, state)}
		if state == reading.Changing || len(g.base) == 0 || len(g.next) == 0 {
			continue
		}
		if state != reading.Unrecorded && !m.interleaved {
			drift := math.Log(m.next[state] / m.base[state])
			g.mayRise, g.mayFall = max(drift, 0), max(-drift, 0)
		}
		groups = append(groups, g)
	}
	return groups
}

func inState(samples []sample, state reading.State) []sample {
	return slices.DeleteFunc(slices.Clone(samples), func(s sample) bool { return s.state != state })
}

// slack is there because a copy through shared memory was measured to slow 7x when the hand-off slowed 5x.
const slack = 1.5

// acrossStates allows for a row that consists of nothing but hand-offs, and for the slack.
func acrossStates(base, next []sample) group {
	baseLow, baseHigh := handOffRange(base)
	nextLow, nextHigh := handOffRange(next)
	return group{base, next, math.Log(slack * max(nextHigh/baseLow, 1)), math.Log(slack * max(baseHigh/nextLow, 1))}
}

// hidden is the factor by which a slowdown can be masked, if the new side met a faster state.
func (m match) hidden() float64 {
	if !m.unlike {
		return 1
	}
	return math.Exp(m.groups[0].mayFall) / slack
}

func handOffRange(samples []sample) (low, high float64) {
	low = math.Inf(1)
	for _, s := range samples {
		if handOff := s.Point.HandOffMicroseconds; handOff > 0 {
			low, high = min(low, handOff), max(high, handOff)
		}
	}
	return low, high
}

// testable reports whether a change of any size could reach significance.
func (m match) testable() bool { return m.measured(0).Arrangements() >= fewestArrangements }

// measured returns the costs, with rounding undone so as to raise the ratio if lean is 1 and lower it if -1.
func (m match) measured(lean float64) stats.Contrast {
	contrast := make(stats.Contrast, len(m.groups))
	for i, g := range m.groups {
		contrast[i] = stats.Block{Base: logCosts(g.base, -lean, 0), New: logCosts(g.next, lean, 0)}
	}
	return contrast
}

// slowdown returns what is left of a rise in cost after the margin, rounding and the machine have had their part.
func (m match) slowdown(margin float64) (contrast stats.Contrast) {
	for _, g := range m.groups {
		contrast = append(contrast, stats.Block{Base: logCosts(g.base, 1, margin+g.mayRise), New: logCosts(g.next, -1, 0)})
	}
	return contrast
}

// reversed exchanges the sides.
func (m match) reversed() match {
	m.groups = slices.Clone(m.groups)
	for i, g := range m.groups {
		m.groups[i] = group{g.next, g.base, g.mayFall, g.mayRise}
	}
	return m
}

func logCosts(samples []sample, lean, add float64) []float64 {
	costs := make([]float64, len(samples))
	for i, s := range samples {
		costs[i] = s.logCost(lean) + add
	}
	return costs
}

// medians returns the typical value of each side, in the state that has the most of both.
func (m match) medians() (base, next float64) {
	var all group
	for _, g := range m.groups {
		all.base, all.next = append(all.base, g.base...), append(all.next, g.next...)
	}
	shown, most, tried := all, 0, map[reading.State]bool{}
	for _, s := range all.base {
		if m.unlike || tried[s.state] {
			continue
		}
		tried[s.state] = true
		if g := (group{base: inState(all.base, s.state), next: inState(all.next, s.state)}); min(len(g.base), len(g.next)) > most {
			shown, most = g, min(len(g.base), len(g.next))
		}
	}
	return medianValue(shown.base), medianValue(shown.next)
}

func medianValue(samples []sample) float64 {
	values := make([]float64, len(samples))
	for i, s := range samples {
		values[i] = s.Point.Value
	}
	return stats.Median(values)
}
