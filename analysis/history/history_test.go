package history

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/osubench/analysis"
	"example.com/osubench/analysis/exhibit"
	"example.com/osubench/analysis/importer"
	"example.com/osubench/benchmarks/result"
)

var trials = flag.Int("trials", 20, "simulate each history so many times")

// A simulation is a nightly latency table of 23 sizes. Each entry drifts by 2% as a whole and each row by 2%
// more, and one entry in twenty takes twice as long.
type simulation struct {
	entries int
	// factor, if set, multiplies the time of a row.
	factor func(entry, row int) float64
	// flips is the chance that an entry finds the machine in its other state, which is 4x apart.
	flips float64
	// edit, if set, has the last word on each run.
	edit func(entry int, run *result.Run)
}

func (s simulation) run(t testing.TB, seed int) *analysis.Report {
	random, state := rand.New(rand.NewPCG(8, uint64(seed))), 1.0
	var entries []importer.Entry
	for i := range s.entries {
		if random.Float64() < s.flips {
			state = 5 - state
		}
		drift, series := state*math.Exp(0.02*random.NormFloat64()), result.Series{Benchmark: "latency", Unit: result.Microseconds}
		if random.IntN(20) == 0 {
			drift *= 2
		}
		for row := range 23 {
			value := drift * float64(row+1) * math.Exp(0.02*random.NormFloat64())
			if s.factor != nil {
				value *= s.factor(i, row)
			}
			series.Points = append(series.Points, result.Point{Bytes: 1 << row, Value: value, HandOffMicroseconds: 0.04 * state})
		}
		run := &result.Run{Launches: []result.Launch{{Series: []result.Series{series}}}}
		if s.edit != nil {
			s.edit(i, run)
		}
		entries = append(entries, importer.Entry{Name: fmt.Sprint(i), Files: []importer.File{{Runs: []*result.Run{run}}}})
	}
	report, err := Analyze(entries, nil, 0.05)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func during(from, to int, factor float64) func(entry, row int) float64 {
	return func(entry, _ int) float64 {
		if from <= entry && entry < to {
			return factor
		}
		return 1
	}
}

func TestSimulatedHistories(t *testing.T) {
	oneRow := func(entry, row int) float64 {
		if row == 12 && entry >= 15 {
			return 1.2
		}
		return 1
	}
	for _, c := range []struct {
		name string
		simulation
		// changes are where they must be found, give or take an entry.
		changes []int
		warns   bool
	}{
		{"no change, 12 entries", simulation{entries: 12}, nil, false},
		{"no change, 100 entries", simulation{entries: 100}, nil, false},
		{"no change, two states", simulation{entries: 40, flips: 0.2}, nil, false},
		{"3% slower at 15 of 30", simulation{entries: 30, factor: during(15, 30, 1.03)}, nil, false},
		{"10% slower at 15 of 30", simulation{entries: 30, factor: during(15, 30, 1.1)}, []int{15}, true},
		{"20% slower at 15 of 30", simulation{entries: 30, factor: during(15, 30, 1.2)}, []int{15}, true},
		{"20% slower at 5 of 10", simulation{entries: 10, factor: during(5, 10, 1.2)}, []int{5}, true},
		{"20% slower in one size", simulation{entries: 30, factor: oneRow}, []int{15}, true},
		{"20% slower in the last 5 of 30", simulation{entries: 30, factor: during(25, 30, 1.2)}, []int{25}, true},
		{"20% slower at 20 of 40, two states", simulation{entries: 40, flips: 0.3, factor: during(20, 40, 1.2)}, []int{20}, true},
		{"20% slower from 40 to 50 of 100", simulation{entries: 100, factor: during(40, 50, 1.2)}, []int{40, 50}, false},
		{"20% faster at 15 of 30", simulation{entries: 30, factor: during(0, 15, 1.2)}, []int{15}, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			right, warned := 0, 0
			for seed := range *trials {
				report := c.run(t, seed)
				warned += min(report.Problems(), 1)
				isNear := func(p analysis.ChangePoint, at int) bool {
					return slices.Contains([]string{fmt.Sprint(at - 1), fmt.Sprint(at), fmt.Sprint(at + 1)}, p.Entry)
				}
				if slices.EqualFunc(report.History.Changes, c.changes, isNear) && report.Problems() > 0 == c.warns {
					right++
				}
			}
			t.Logf("%-36s right in %d and warned in %d of %d", c.name, right, warned, *trials)
			if 100*right < 85**trials || !c.warns && 50*warned > *trials {
				t.Error("want 85 in 100 right, and at most 2 false warnings")
			}
		})
	}
}

func TestLostSharedMemoryIsNamedAndPlotted(t *testing.T) {
	report := simulation{entries: 30, factor: during(18, 30, 10), edit: func(entry int, run *result.Run) {
		// The names sort the other way, and the start times decide.
		run.Launches[0].Start, run.Placement.Transport = time.Unix(int64(1000-entry), 0), "tcp"
		if entry < 18 {
			run.Placement.Transport = "shm"
			return
		}
		for i := range run.Launches[0].Series[0].Points {
			run.Launches[0].Series[0].Points[i].HandOffMicroseconds = 0
		}
	}}.run(t, 1)
	if h := report.History; h.Order != byStart || len(h.Changes) != 1 {
		t.Fatalf("got %+v", h)
	}
	c := report.History.Changes[0]
	if c.Entry != "17" || c.Change != analysis.Faster || len(c.Rows) != 23 || math.Abs(c.Ratio.Estimate-0.1) > 0.01 ||
		!slices.Contains(c.Differences, analysis.Difference{What: "transport", Base: "tcp", New: "shm"}) {
		t.Errorf("got %+v", c)
	}
	if lines := report.Exhibits[1].(*exhibit.Lines); len(lines.Marks) != 1 || lines.Marks[0].At != 11.5 || len(lines.Panels[0].Series[0].Points) != 30 {
		t.Errorf("the picture is %+v", lines)
	}
}

func TestSaysWhatItCannotShow(t *testing.T) {
	// The machine itself slows down, and the rows with it.
	scaledFrom := func(at int, factor float64) func(int, *result.Run) {
		return func(entry int, run *result.Run) {
			for i := range run.Launches[0].Series[0].Points {
				if p := &run.Launches[0].Series[0].Points[i]; entry >= at {
					p.Value, p.HandOffMicroseconds = factor*p.Value, factor*p.HandOffMicroseconds
				}
			}
		}
	}
	for _, c := range []struct {
		simulation
		problems int
		says     string
	}{
		{simulation{entries: 9, factor: during(4, 9, 3)}, 1, "Cannot tell from 9 entries: a change shows only in 10 or more"},
		{simulation{entries: 12, edit: scaledFrom(6, 4)}, 1, "Cannot tell from 12 entries"},
		{simulation{entries: 30, edit: scaledFrom(15, 4)}, 0, "a change could have been missed"},
		{simulation{entries: 30, edit: scaledFrom(15, 1.15)}, 0, "no lasting change"},
		{simulation{entries: 30, factor: during(29, 30, 3)}, 0, "too early to call"},
		{simulation{entries: 30, edit: func(entry int, run *result.Run) {
			if entry == 29 {
				run.Launches[0].Failure = "rank 1 exited"
			}
		}}, 1, "The latest entry, 29, failed"},
	} {
		if report := c.run(t, 1); report.Problems() != c.problems || len(report.History.Changes) > 0 || !strings.Contains(report.Verdict, c.says) {
			t.Errorf("want %q and %d problems, got %q and %+v", c.says, c.problems, report.Verdict, report.Findings)
		}
	}
}

func TestNaturalOrder(t *testing.T) {
	names := []string{"run-2.txt", "run-09.txt", "run-10.txt", "v1.2.txt", "v1.2.1.txt", "v1.10"}
	if !slices.IsSortedFunc(names, func(a, b string) int { return strings.Compare(naturalKey(a), naturalKey(b)) }) {
		t.Errorf("%v are out of order", names)
	}
}

func BenchmarkTenThousandEntries(b *testing.B) {
	for b.Loop() {
		simulation{entries: 10_000, flips: 0.1, factor: func(entry, _ int) float64 { return 1 + 0.2*float64(entry/1000%2) }}.run(b, 1)
	}
}
