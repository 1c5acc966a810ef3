package compare

import (
	"math"
	"math/rand/v2"
	"testing"

	"example.com/osubench/analysis"
	"example.com/osubench/analysis/capture"
	"example.com/osubench/analysis/importer"
	"example.com/osubench/benchmarks/result"
)

var defaults = Options{Threshold: 0.05}

// A machine simulates a virtual one whose cores are now near and now far, and whose speed wanders.
type machine struct {
	*rand.Rand
	// flips is the chance that the state changes, during a row and again before its hand-off.
	flips float64
	far   bool
	drift float64
}

func newMachine(seed uint64, flips float64) *machine {
	return &machine{Rand: rand.New(rand.NewPCG(seed, 0)), flips: flips}
}

// launch gives 14 rows that scatter by 3%, one in 30 of them an outlier. The drift has a deviation of 3% and lasts some 10 launches.
func (m *machine) launch(slowdown float64) result.Launch {
	const memory = 0.9
	m.drift = memory*m.drift + 0.03*math.Sqrt(1-memory*memory)*m.NormFloat64()
	level := func(near, far, scatter float64) float64 {
		if m.far = m.far != (m.Float64() < m.flips); m.far {
			near = far
		}
		return near * math.Exp(m.drift+scatter*m.NormFloat64())
	}
	series := result.Series{Benchmark: "latency", Unit: result.Microseconds}
	for bytes := 8; bytes <= 65536; bytes *= 2 {
		value := slowdown * level(0.08+float64(bytes)/50e3, 0.28+float64(bytes)/20e3, 0.03)
		if m.IntN(30) == 0 {
			value *= 1 + m.ExpFloat64()/2
		}
		series.Points = append(series.Points, result.Point{Bytes: bytes, Value: value, HandOffMicroseconds: level(0.036, 0.18, 0.1)})
	}
	return result.Launch{Series: []result.Series{series}}
}

func (m *machine) record(launches int, slowdown float64) *result.Run {
	run := &result.Run{}
	for range launches {
		run.Launches = append(run.Launches, m.launch(slowdown))
	}
	return run
}

func (m *machine) job(slowdown float64) Job {
	return func() (*capture.Outcome, error) {
		return &capture.Outcome{Runs: []*result.Run{m.record(1, slowdown)}}, nil
	}
}

func compareRuns(base, next *result.Run) (*analysis.Report, error) {
	side := func(run *result.Run) *Side {
		return Recorded([]importer.File{{Path: "x.json", Runs: []*result.Run{run}}})
	}
	return Compare(side(base), side(next), defaults)
}

// BenchmarkGate in cmd/diagnose does the same with real runs.
func TestSimulatedErrorRates(t *testing.T) {
	const comparisons, launches = 100, 10
	// A state lasts 200 launches on average, which is 10 s of short ones.
	const flips = 1.0 / (200 * 2 * 14)
	for name, form := range map[string]func(m *machine, slowdown float64) (*analysis.Report, error){
		"recorded": func(m *machine, slowdown float64) (*analysis.Report, error) {
			return compareRuns(m.record(launches, 1), m.record(launches, slowdown))
		},
		"interleaved": func(m *machine, slowdown float64) (*analysis.Report, error) {
			return Interleave(m.job(1), m.job(slowdown), launches, defaults, func(int, int) {})
		},
		"interleaved, with states of 10 launches": func(m *machine, slowdown float64) (*analysis.Report, error) {
			m.flips = 20 * flips
			return Interleave(m.job(1), m.job(slowdown), launches, defaults, func(int, int) {})
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newMachine(1, flips)
			count := func(slowdown float64) map[analysis.Change]int {
				outcomes := map[analysis.Change]int{}
				for range comparisons {
					report, err := form(m, slowdown)
					if err != nil {
						t.Fatal(err)
					}
					outcomes[report.Comparison.Outcome]++
				}
				return outcomes
			}
			same, slowed := count(1), count(1.2)
			t.Logf("simulated: unchanged %v, 20%% slower %v", same, slowed)
			if same[analysis.Slower] > 2 || same[analysis.Same] < 90 || slowed[analysis.Slower] < 90 {
				t.Error("want at most 2 false regressions, and at least 90 passes and 90 slowdowns caught")
			}
		})
	}
}
