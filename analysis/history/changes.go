package history

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"example.com/osubench/analysis/stats"
)

// A shift is one row on two sides.
type shift struct {
	*track
	before, after float64
	ratio         stats.Ratio
	// entries is the number on the shorter side.
	entries int
	// drift is that of the machine within its state, as [track.drift] gives it.
	drift float64
}

// A stretch is the entries of a series from one up to another.
type stretch struct{ from, to int }

// shifts compares each row in the state for which the shorter side has the most entries.
func (s *series) shifts(earlier, later stretch) (all []shift) {
	for _, t := range s.tracks {
		before, after := t.between(earlier.from, earlier.to), t.between(later.from, later.to)
		entries, last := min(len(before), len(after)), len(all)-1
		isRepeat := last >= 0 && all[last].row == t.row
		if entries < stats.LeastRun || isRepeat && all[last].entries >= entries {
			continue
		}
		if isRepeat {
			all = all[:last]
		}
		ratio, _ := stats.TypicalRatio(after, before)
		all = append(all, shift{t, stats.Median(before), stats.Median(after), ratio, entries, t.drift(earlier, later)})
	}
	return all
}

// size is the logarithm of the ratio in whichever direction, less what rounding and the machine's drift can account for.
func (s shift) size() float64 {
	const printedStep = 0.01
	size := math.Log(s.ratio.Estimate) - max(s.drift, 0)
	if !s.isSlower() {
		size = min(s.drift, 0) - math.Log(s.ratio.Estimate)
	}
	if s.isPrinted {
		size -= math.Log1p(printedStep / min(s.row.FigureOf(s.before), s.row.FigureOf(s.after)))
	}
	return size
}

// margin is half the width of the 95% interval, as a logarithm.
func (s shift) margin() float64 { return math.Log(s.ratio.High / s.ratio.Estimate) }

func (s shift) isSlower() bool { return s.ratio.Estimate > 1 }

// moved returns the shifts that reach the threshold, and are beyond chance even among so many rows.
func moved(shifts []shift, threshold float64) []shift {
	widening := distuv.UnitNormal.Quantile(1-0.025/float64(max(len(shifts), 1))) / distuv.UnitNormal.Quantile(0.975)
	return slices.DeleteFunc(shifts, func(s shift) bool { return s.size() < math.Log1p(threshold) || s.size() <= widening*s.margin() })
}

// strength is positive if the whole interval of one of shifts is beyond the threshold.
func strength(shifts []shift, threshold float64) float64 {
	most := -1.0
	for _, s := range shifts {
		most = max(most, s.size()-s.margin()-math.Log1p(threshold))
	}
	return most
}

// A change is the rows of a series that moved one way at an edge.
type change struct {
	*series
	at int
	// rows are by rising size.
	rows []shift
	// mendedAt is the entry from which a slowdown is gone, or 0.
	mendedAt int
}

// findChanges sets the edges of s, and returns what happened at each.
func (s *series) findChanges(level, threshold float64) (changes []change) {
	columns := make(stats.Columns, len(s.tracks))
	for i, t := range s.tracks {
		for _, cost := range t.costs {
			columns[i] = append(columns[i], math.Log(cost))
		}
	}
	movedAt := func(from, at, to int) []shift { return moved(s.shifts(stretch{from, at}, stretch{at, to}), threshold) }
	inner := columns.ChangePoints(level, func(from, at, to int) float64 { return strength(movedAt(from, at, to), threshold) })
	s.edges = slices.Concat([]int{0}, inner, []int{len(s.entries)})
	for i, at := range inner {
		rows := movedAt(s.edges[i], at, s.edges[i+2])
		for _, slower := range []bool{true, false} {
			c := change{series: s, at: at, rows: slices.DeleteFunc(slices.Clone(rows), func(r shift) bool { return r.isSlower() != slower })}
			if strength(c.rows, threshold) <= 0 {
				continue
			}
			if slower {
				c.mendedAt = c.findMending(i, threshold)
			}
			changes = append(changes, c)
		}
	}
	return changes
}

// findMending returns the first later level at which none of the rows is slower than at the given level, before the change.
func (c change) findMending(before int, threshold float64) int {
	for i := before + 2; i < len(c.edges)-1; i++ {
		since := slices.DeleteFunc(c.shifts(stretch{c.edges[before], c.at}, stretch{c.edges[i], c.edges[i+1]}), func(s shift) bool {
			return !slices.ContainsFunc(c.rows, func(r shift) bool { return r.row == s.row })
		})
		if len(since) == 0 {
			continue
		}
		if strength(slices.DeleteFunc(since, func(s shift) bool { return !s.isSlower() }), threshold) <= 0 {
			return c.edges[i]
		}
	}
	return 0
}

// typical returns the row with the middle ratio. The largest would flatter the change, being the pick of many.
func (c change) typical() shift {
	rows := slices.SortedStableFunc(slices.Values(c.rows), func(a, b shift) int { return cmp.Compare(a.ratio.Estimate, b.ratio.Estimate) })
	return rows[len(rows)/2]
}

func (c change) isSlower() bool { return c.rows[0].isSlower() }

func (c change) stands() bool { return c.isSlower() && c.mendedAt == 0 }

// lateRows returns the rows in which the latest entry is far slower than the level it belongs to, if a quarter or more are.
// A slowdown looks like that until enough entries have followed it.
func (s *series) lateRows(threshold float64) (late []shift) {
	const deviations = 5
	last, compared := len(s.entries)-1, 0
	for _, t := range s.tracks {
		level := t.between(s.edges[len(s.edges)-2], last)
		if math.IsNaN(t.costs[last]) || len(level) < stats.LeastRun {
			continue
		}
		compared++
		r := shift{track: t, before: stats.Median(level), after: t.costs[last]}
		r.ratio.Estimate = r.after / r.before
		if r.after > r.before+deviations*stats.Spread(level) && r.size() > 2*math.Log1p(threshold) {
			late = append(late, r)
		}
	}
	if 4*len(late) < compared {
		return nil
	}
	return late
}
