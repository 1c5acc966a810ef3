// Package compare is the regression gate. It calls a row slower only if chance, the threshold, rounding
// and the machine's state together cannot explain it, and passes only if it could have failed.
// docs/diagnose-compare.md describes the method.
package compare

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/osubench/analysis"
	"example.com/osubench/analysis/reading"
	"example.com/osubench/analysis/stats"
)

const (
	// alpha is the chance of calling any row slower, if all are slower by exactly the threshold.
	alpha = 0.01
	// fewestArrangements is twice 1/alpha, which leaves room for the error of sampling the permutations.
	fewestArrangements = 200
	// fewestLaunches on each side give that many.
	fewestLaunches = 5
	// tolerance is how far past the threshold the interval of a row may reach, for it to count as unchanged.
	tolerance = 0.15
	// z95 is the score at the ends of a 95% interval.
	z95 = 1.96
	// maxSamples, of rows times launches on both sides, bounds the time taken.
	maxSamples = 500_000
)

// Options are the settings of a comparison.
type Options struct {
	// Threshold is the least slowdown that counts, as in 0.05.
	Threshold float64
	// Checks is for the checks of the new side.
	Checks analysis.Options
}

type comparison struct {
	base, next  *Side
	threshold   float64
	interleaved bool
	rows        []*row
}

// A row is one that both sides have.
type row struct {
	analysis.ComparedRow
	key reading.Row
	match
	// launches is that of the side with fewer.
	launches int
	// allowed is the part of the logarithm of Detectable that more launches would not shrink.
	allowed float64
}

// Compare reports on two sides that were recorded apart.
func Compare(base, next *Side, options Options) (*analysis.Report, error) {
	c := &comparison{base: base, next: next, threshold: options.Threshold}
	if err := c.judge(); err != nil {
		return nil, err
	}
	return c.report(options.Checks)
}

// judge fills in the rows.
func (c *comparison) judge() error {
	readings := append(c.base.readings(), c.next.readings()...)
	if len(readings) > maxSamples {
		return fmt.Errorf("the sides have more than the limit of %d figures, over all rows and launches; compare fewer at once", maxSamples)
	}
	states := reading.StatesOf(readings)
	m := matcher{c.interleaved, c.base.assign(states), c.next.assign(states)}
	c.rows = nil
	for _, key := range c.base.rows {
		if base, next := c.base.samples[key], c.next.samples[key]; next != nil {
			c.rows = append(c.rows, c.measure(key, m.match(base, next), min(len(base), len(next))))
		}
	}
	if c.rows == nil {
		return fmt.Errorf("the sides have no row in common: the base has %s, and the new side has %s", describe(c.base), describe(c.next))
	}
	c.test(filter(c.rows, (*row).testable))
	return nil
}

func (c *comparison) measure(key reading.Row, m match, launches int) *row {
	r := &row{key: key, match: m, launches: launches}
	r.Benchmark, r.Bytes, r.Unit, r.Change = key.Table.String(), key.Bytes, key.Unit, analysis.CannotTell
	r.Base, r.New = m.medians()
	r.Ratio = math.Exp(m.measured(0).ShiftAt(0))
	if low, high := m.measured(-1).ShiftAt(z95), m.measured(1).ShiftAt(-z95); !math.IsInf(low, 0) && !math.IsInf(high, 0) {
		r.Low, r.High = math.Exp(low), math.Exp(high)
	}
	return r
}

// test decides the change of rows, as one family in each direction.
func (c *comparison) test(rows []*row) {
	margin := math.Log1p(c.threshold)
	rises, falls := make([]stats.Contrast, len(rows)), make([]stats.Contrast, len(rows))
	for i, r := range rows {
		rises[i], falls[i] = r.slowdown(margin), r.reversed().slowdown(margin)
	}
	criticalRise, criticalFall := stats.CriticalScore(rises, alpha), stats.CriticalScore(falls, alpha)
	for i, r := range rows {
		if spare := rises[i].ShiftAt(criticalRise); !math.IsInf(spare, 0) {
			r.Detectable, r.allowed = r.hidden()*r.Ratio/math.Exp(spare), math.Log(r.Ratio)-rises[i].ShiftAt(0)
		}
		switch {
		case rises[i].Score(0) > criticalRise:
			r.Change = analysis.Slower
		case falls[i].Score(0) > criticalFall:
			r.Change = analysis.Faster
		case !r.unlike && r.Detectable > 0 && r.High > 0 && r.High <= c.limit():
			r.Change = analysis.Same
		}
	}
}

// limit is the ratio that a pass must rule out.
func (c *comparison) limit() float64 { return 1 + c.threshold + tolerance }

func (c *comparison) changed(change analysis.Change) []*row {
	return filter(c.rows, func(r *row) bool { return r.Change == change })
}

// undecided returns the rows that keep the gate from passing. A few noisy rows among many do not,
// unless one has too few launches for any verdict, or is well past the limit on its own evidence.
func (c *comparison) undecided() (rows []*row) {
	for _, table := range byTable(c.rows) {
		open := filter(table, func(r *row) bool { return r.Change == analysis.CannotTell })
		if 2*len(open) < len(table) {
			open = filter(open, func(r *row) bool { return !r.testable() || r.Ratio > c.limit() && r.Low > 1+c.threshold })
		}
		rows = append(rows, open...)
	}
	return rows
}

func (c *comparison) outcome() analysis.Change {
	switch {
	case len(c.changed(analysis.Slower)) > 0:
		return analysis.Slower
	case len(c.undecided()) > 0:
		return analysis.CannotTell
	}
	return analysis.Same
}

// launchesNeeded estimates how many a side would decide the typical one of rows. It is 0 if no number would.
func (c *comparison) launchesNeeded(rows []*row) int {
	needs := make([]float64, len(rows))
	for i, r := range rows {
		switch room := math.Log(c.limit()) - r.allowed; {
		case !r.testable():
			needs[i] = fewestLaunches
		case r.unlike || room <= 0:
			needs[i] = math.Inf(1)
		case r.Detectable == 0:
			needs[i] = float64(2 * r.launches)
		default: // noise falls with the root of the number of launches
			noise := math.Log(r.Detectable) - r.allowed
			needs[i] = float64(r.launches) * max(noise*noise/(room*room), 1.5)
		}
	}
	if need := stats.Median(needs); need < maxSamples {
		return int(math.Ceil(need))
	}
	return 0
}

func filter(rows []*row, keep func(*row) bool) []*row {
	return slices.DeleteFunc(slices.Clone(rows), func(r *row) bool { return !keep(r) })
}

// byTable groups rows, keeping their order.
func byTable(rows []*row) (tables [][]*row) {
	at := map[reading.Table]int{}
	for _, r := range rows {
		if _, seen := at[r.key.Table]; !seen {
			at[r.key.Table], tables = len(tables), append(tables, nil)
		}
		tables[at[r.key.Table]] = append(tables[at[r.key.Table]], r)
	}
	return tables
}

// describe says what a side holds, for the error that it has nothing in common with the other.
func describe(s *Side) string {
	const most = 3
	var starts []string
	for i, row := range s.rows {
		if (i == 0 || row.Table != s.rows[i-1].Table) && len(starts) < most {
			starts = append(starts, rowName(row))
		}
	}
	switch {
	case starts != nil:
		return "rows such as " + strings.Join(starts, " and ")
	case s.failures != nil:
		return "no usable launch (" + s.failures[0] + ")"
	}
	return "no figure above zero"
}
