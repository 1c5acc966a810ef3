package compare

import (
	"encoding/json"
	"errors"
	"math"
	"strings"
	"testing"

	"example.com/osubench/analysis"
	"example.com/osubench/analysis/capture"
	"example.com/osubench/benchmarks/result"
)

func eachPoint(run *result.Run, edit func(launch int, p *result.Point)) {
	for i, launch := range run.Launches {
		for j := range launch.Series[0].Points {
			edit(i, &launch.Series[0].Points[j])
		}
	}
}

func TestOutcomes(t *testing.T) {
	type sides struct{ base, next *result.Run }
	steady := func(m *machine, slowdown float64) sides { return sides{m.record(10, 1), m.record(10, slowdown)} }
	flipped := func(m *machine, slowdown float64) sides {
		base := m.record(10, 1)
		m.far = !m.far
		return sides{base, m.record(10, slowdown)}
	}
	asBandwidth := func(s sides) sides {
		for _, run := range []*result.Run{s.base, s.next} {
			eachPoint(run, func(i int, p *result.Point) {
				run.Launches[i].Series[0].Unit, p.Value = result.MegabytesPerSecond, float64(p.Bytes)/p.Value
			})
		}
		return s
	}
	for name, c := range map[string]struct {
		sides   func(*machine) sides
		outcome analysis.Change
		passes  bool
		says    string
	}{
		"below the threshold": {func(m *machine) sides { return steady(m, 1.03) }, analysis.Same, true, "could have been seen is"},
		"faster":              {func(m *machine) sides { return steady(m, 0.5) }, analysis.Same, true, "14 faster"},
		"less bandwidth":      {func(m *machine) sides { return asBandwidth(steady(m, 2)) }, analysis.Slower, false, "slower in 14 of 14"},
		"more bandwidth":      {func(m *machine) sides { return asBandwidth(steady(m, 0.5)) }, analysis.Same, true, "14 faster"},
		"one row": {func(m *machine) sides {
			s := steady(m, 1)
			eachPoint(s.next, func(_ int, p *result.Point) {
				if p.Bytes == 4096 {
					p.Value, p.Protocol = 1.5*p.Value, "rendezvous"
				}
			})
			eachPoint(s.base, func(_ int, p *result.Point) { p.Protocol = "eager" })
			return s
		}, analysis.Slower, false, "protocol, which changed from eager to rendezvous"},
		"five launches": {func(m *machine) sides { return sides{m.record(5, 1), m.record(5, 1.5)} }, analysis.Slower, false, "Regression"},
		"four launches": {func(m *machine) sides { return sides{m.record(4, 1), m.record(4, 9)} }, analysis.CannotTell, false, "at least 5 launches"},
		"one launch":    {func(m *machine) sides { return sides{m.record(1, 1), m.record(1, 1)} }, analysis.CannotTell, false, "No slowdown of any size"},
		"noisy": {func(m *machine) sides {
			s := steady(m, 1)
			scatter := func(_ int, p *result.Point) { p.Value *= math.Exp(m.NormFloat64() / 2) }
			eachPoint(s.base, scatter)
			eachPoint(s.next, scatter)
			return s
		}, analysis.CannotTell, false, "a side are needed"},
		"the cores moved apart":  {func(m *machine) sides { return flipped(m, 1) }, analysis.CannotTell, false, "different machine states"},
		"a move hides a change":  {func(m *machine) sides { m.far = true; return flipped(m, 1.5) }, analysis.CannotTell, false, "different machine states"},
		"more than states allow": {func(m *machine) sides { return flipped(m, 10) }, analysis.Slower, false, "Regression"},
		"no shared memory": {func(m *machine) sides {
			m.flips = 0.01
			s := steady(m, 1)
			s.base.Placement.Transport, s.next.Placement.Transport = "shm", "tcp"
			eachPoint(s.next, func(_ int, p *result.Point) { p.Value, p.HandOffMicroseconds = p.Value+5, 0 })
			return s
		}, analysis.Slower, false, "transport, which changed from shm to tcp"},
		"rounding": {func(m *machine) sides {
			s := steady(m, 1)
			eachPoint(s.base, func(_ int, p *result.Point) { p.Value, p.Origin.Line = 0.08, 1 })
			eachPoint(s.next, func(_ int, p *result.Point) { p.Value, p.Origin.Line = 0.09, 1 })
			return s
		}, analysis.CannotTell, false, "Cannot tell"},
		"a failed launch": {func(m *machine) sides {
			s := steady(m, 1)
			s.next.Launches[3].Failure = "rank 1 was killed"
			return s
		}, analysis.Same, false, "1 launch failed"},
		"wrong data": {func(m *machine) sides {
			s := steady(m, 1)
			s.next.Launches[3].Series[0].Points[13].Validation = result.Fail
			return s
		}, analysis.Same, false, "wrong data"},
		"a launch cut short": {func(m *machine) sides {
			s := steady(m, 1)
			s.next.Launches[3].Series[0].Points = s.next.Launches[3].Series[0].Points[:9]
			return s
		}, analysis.Same, false, "lack 5 rows"},
		"rows lost": {func(m *machine) sides {
			s := steady(m, 1)
			for _, launch := range s.next.Launches {
				launch.Series[0].Points = launch.Series[0].Points[:12]
			}
			return s
		}, analysis.Same, false, "lacks 2 rows"},
	} {
		t.Run(name, func(t *testing.T) {
			s := c.sides(newMachine(2, 0))
			report, err := compareRuns(s.base, s.next)
			if err != nil {
				t.Fatal(err)
			}
			if report.Comparison.Outcome != c.outcome || (report.Problems() == 0) != c.passes || !strings.Contains(report.Verdict, c.says) {
				t.Errorf("%s, with %d problems: %s", report.Comparison.Outcome, report.Problems(), report.Verdict)
			}
			if _, err := json.Marshal(report); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestDetectableSlowdownIsWhereTheGateFires(t *testing.T) {
	rowAt := func(slowdown float64) analysis.ComparedRow {
		m := newMachine(3, 0)
		base, next := m.record(10, 1), m.record(10, 1)
		for _, launch := range next.Launches {
			launch.Series[0].Points[5].Value *= slowdown
		}
		report, err := compareRuns(base, next)
		if err != nil {
			t.Fatal(err)
		}
		return report.Comparison.Rows[5]
	}
	row := rowAt(1)
	if edge := row.Detectable / row.Ratio; rowAt(0.98*edge).Change == analysis.Slower || rowAt(1.02*edge).Change != analysis.Slower {
		t.Errorf("the gate does not begin to fire at %v", row.Detectable)
	}
}

func TestOtherRankCountsDoNotLineUp(t *testing.T) {
	m := newMachine(4, 0)
	base, next := m.record(5, 1), m.record(5, 1)
	for i := range next.Launches {
		base.Launches[i].Ranks, next.Launches[i].Ranks = make([]result.Rank, 2), make([]result.Rank, 4)
	}
	if _, err := compareRuns(base, next); err == nil || !strings.Contains(err.Error(), "4 ranks") {
		t.Errorf("got %v", err)
	}
}

func TestInterleavingIsBalancedAndStopsAtAFailure(t *testing.T) {
	m, order := newMachine(5, 0), ""
	job := func(name string) Job {
		return func() (*capture.Outcome, error) {
			if order += name; len(order) == 7 {
				return nil, errors.New("no such host")
			}
			return m.job(1)()
		}
	}
	_, err := Interleave(job("b"), job("n"), 10, defaults, func(int, int) {})
	if order != "bnnbbnn" || err == nil || err.Error() != "launch 4 of the new command failed: no such host" {
		t.Errorf("ran %s, and got %v", order, err)
	}
}
