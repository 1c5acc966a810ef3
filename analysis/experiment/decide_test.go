package experiment

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"example.com/osubench/analysis"
	"example.com/osubench/analysis/observe"
)

// A simulatedMachine flips between two speeds, 4 times apart, and adds noise to each run.
type simulatedMachine struct {
	*rand.Rand
	flip, noise float64
	slow        bool
}

func (m *simulatedMachine) logTime() float64 {
	if m.Float64() < m.flip {
		m.slow = !m.slow
	}
	if m.slow {
		return math.Log(4) + m.noise*m.NormFloat64()
	}
	return m.noise * m.NormFloat64()
}

// share returns the part of many simulated experiments that end in want within so many pairs.
func share(flip, noise, speedup float64, pairs int, want analysis.Outcome) float64 {
	const experiments = 1000
	m, count := simulatedMachine{Rand: rand.New(rand.NewPCG(7, 7)), flip: flip, noise: noise}, 0
	for range experiments {
		var s sample
		outcome := analysis.OutcomeUndecided
		for round := 0; round < pairs && outcome == analysis.OutcomeUndecided; round++ {
			var times [2]float64
			for _, arm := range order(2, round) {
				times[arm] = m.logTime()
			}
			s.logs = append(s.logs, math.Log(speedup)+times[0]-times[1])
			outcome = s.decide(1, round == pairs-1)
		}
		if outcome == want {
			count++
		}
	}
	return float64(count) / experiments
}

func TestDecisionsOnSimulatedTimings(t *testing.T) {
	const proven, cleared = analysis.OutcomeProven, analysis.OutcomeCleared
	for _, c := range []struct {
		name                 string
		flip, noise, speedup float64
		pairs                int
		outcome              analysis.Outcome
		least, most          float64
	}{
		{"no effect, steady", 0, 0.1, 1, 64, proven, 0, 0.02},
		{"no effect, rare flips", 0.1, 0.05, 1, 64, proven, 0, 0.02},
		{"no effect, a flip in every other run", 0.5, 0.05, 1, 64, proven, 0, 0.05},
		{"the least effect", 0, 0.1, leastSpeedup, 64, proven, 0, falseProofs},
		{"20x, rare flips", 0.1, 0.1, 20, 5, proven, 0.95, 1},
		{"3x, rare flips", 0.1, 0.1, 3, 11, proven, 0.95, 1},
		{"1.3x, steady", 0, 0.05, 1.3, 11, proven, 0.95, 1},
		{"no effect is cleared", 0, 0.03, 1, 11, cleared, 0.95, 1},
		{"1.5x is not cleared", 0.1, 0.1, 1.5, 64, cleared, 0, 0.01},
	} {
		got := share(c.flip, c.noise, c.speedup, c.pairs, c.outcome)
		t.Logf("%s: %.1f%% %s", c.name, 100*got, c.outcome)
		if got < c.least || got > c.most {
			t.Errorf("%s: want %g to %g", c.name, c.least, c.most)
		}
	}
}

func TestStoppedRunsGiveOnlyBounds(t *testing.T) {
	run := func(wall, firstRow time.Duration, stopped bool) *trial {
		return &trial{Supervision: observe.Supervision{Wall: wall, Stopped: stopped}, firstRow: firstRow}
	}
	for _, c := range []struct {
		pair
		measure analysis.Measure
		outcome analysis.Outcome
		atLeast float64
	}{
		{pair{run(8, 0, true), run(2, 0, false)}, analysis.WallTime, analysis.OutcomeProven, 4},
		{pair{run(8, 0, true), run(9, 1, true)}, analysis.FirstRow, analysis.OutcomeProven, 8},
		{pair{run(2, 0, true), run(2, 0, false)}, analysis.WallTime, analysis.OutcomeUndecided, 1},
		{pair{run(8, 0, true), run(2, 0, true)}, analysis.WallTime, analysis.OutcomeUndecided, 0},
		{pair{run(2, 0, false), run(8, 0, true)}, analysis.WallTime, analysis.OutcomeCleared, 0},
	} {
		pairs := comparison{c.pair, c.pair, c.pair, c.pair}
		m, outcome, atLeast := pairs.measurement(), pairs.sample().decide(1, true), 0.0
		if m.AtLeast {
			atLeast = math.Round(m.Speedup.Low)
		}
		if m.Measure != c.measure || outcome != c.outcome || atLeast != c.atLeast {
			t.Errorf("%+v against %+v: %s by %s, at least %gx", c.faulty.Supervision, c.cured.Supervision, outcome, m.Measure, atLeast)
		}
	}
}
