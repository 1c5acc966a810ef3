package experiment

import (
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"example.com/osubench/analysis"
	"example.com/osubench/analysis/reading"
	"example.com/osubench/benchmarks/result"
)

// A table is the cost of each row that a run measured.
type table struct {
	rows  []reading.Row
	costs map[reading.Row]float64
}

// tableOf lines rows up by their order and not by their settings, which a
// stopped run may have printed in part where a whole one recorded them all.
func tableOf(runs []*result.Run) table {
	t, repeats := table{costs: map[reading.Row]float64{}}, map[reading.Row]int{}
	for _, run := range runs {
		for i := range run.Launches {
			for _, r := range reading.Of(&run.Launches[i]) {
				first := reading.Row{Table: reading.Table{Benchmark: r.Row.Benchmark, Unit: r.Row.Unit}, Bytes: r.Row.Bytes}
				row := first
				row.Repeat = repeats[first]
				repeats[first]++
				t.rows, t.costs[row] = append(t.rows, row), r.Cost()
			}
		}
	}
	return t
}

// A pair is two runs of one round, with a fault and without it.
type pair struct{ faulty, cured *trial }

func (p pair) commonRows() []reading.Row {
	return slices.DeleteFunc(slices.Clone(p.cured.table.rows), func(row reading.Row) bool { return p.faulty.table.costs[row] == 0 })
}

func (p pair) logSpeedup(row reading.Row) float64 {
	return math.Log(p.faulty.table.costs[row] / p.cured.table.costs[row])
}

// A comparison is the pairs so far.
type comparison []pair

// measure returns the best one that serves all pairs. To leave out those that it does not serve would bias it.
func (c comparison) measure() analysis.Measure {
	switch {
	case !slices.ContainsFunc(c, func(p pair) bool { return len(p.commonRows()) == 0 }):
		return analysis.TableRows
	case slices.ContainsFunc(c, func(p pair) bool { return p.faulty.Stopped && p.faulty.firstRow == 0 && p.cured.firstRow > 0 }):
		return analysis.FirstRow
	}
	return analysis.WallTime
}

// elapsed returns a run's time by a measure, and whether it was stopped before that was up.
func (t *trial) elapsed(m analysis.Measure) (_ time.Duration, cut bool) {
	if m == analysis.FirstRow && t.firstRow > 0 {
		return t.firstRow, false
	}
	return t.Wall, t.Stopped
}

func (c comparison) sample() (s sample) {
	m := c.measure()
	for _, p := range c {
		var logs []float64
		if m == analysis.TableRows {
			for _, row := range p.commonRows() {
				logs = append(logs, p.logSpeedup(row))
			}
		} else {
			faulty, understated := p.faulty.elapsed(m)
			cured, overstated := p.cured.elapsed(m)
			logs = []float64{math.Log(faulty.Seconds() / cured.Seconds())}
			s.understated, s.overstated = s.understated || understated, s.overstated || overstated
		}
		s.logs = append(s.logs, stat.Mean(logs, nil))
	}
	return s
}

// reportedTail is that of a 95% interval.
const reportedTail = 0.025

func (c comparison) measurement() analysis.Measurement {
	if len(c) == 0 {
		return analysis.Measurement{}
	}
	m := analysis.Measurement{Measure: c.measure(), Pairs: len(c)}
	if s := c.sample(); len(c) > 1 && !s.overstated {
		m.Speedup, m.AtLeast = new(s.interval(reportedTail)), s.understated
	}
	return m
}
