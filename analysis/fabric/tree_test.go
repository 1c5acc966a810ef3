package fabric_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"example.com/osubench/analysis/fabric"
	"example.com/osubench/benchmarks/result"
)

const hostRate = 3000 // MB/s

// A tree is a simulated fat tree. Flows that leave or enter a leaf switch share its uplink equally.
type tree struct {
	random *rand.Rand
	// leafOf has each host's switch, and up and down what each switch's uplink carries.
	leafOf   []int
	up, down []float64
	// sends and receives are each host's rates, and delay its added latency.
	sends, receives, delay []float64
	limits                 map[result.Flow]float64
	// noise is the deviation of every sample, and upsets the share that are 2 to 10 times worse.
	noise, upsets float64
}

func newTree(hosts, perLeaf int, seed uint64) *tree {
	t := &tree{random: rand.New(rand.NewPCG(seed, 0)), delay: make([]float64, hosts), limits: map[result.Flow]float64{}, noise: 0.05, upsets: 0.01}
	for host := range hosts {
		t.leafOf, t.sends, t.receives = append(t.leafOf, host/perLeaf), append(t.sends, hostRate), append(t.receives, hostRate)
		if host%perLeaf == 0 {
			t.up, t.down = append(t.up, float64(perLeaf*hostRate)), append(t.down, float64(perLeaf*hostRate))
		}
	}
	return t
}

func (t *tree) oversubscribe(ratio float64) {
	for leaf := range t.up {
		t.up[leaf] /= ratio
		t.down[leaf] /= ratio
	}
}

func (t *tree) measure(flows []result.Flow) ([]result.LinkSample, error) {
	leaving, entering, busy := make([]float64, len(t.up)), make([]float64, len(t.up)), make([]bool, len(t.leafOf))
	for _, f := range flows {
		if busy[f.From] || busy[f.To] || f.From == f.To {
			return nil, fmt.Errorf("%v has a host that is busy", f)
		}
		busy[f.From], busy[f.To] = true, true
		if from, to := t.leafOf[f.From], t.leafOf[f.To]; from != to {
			leaving[from]++
			entering[to]++
		}
	}
	samples := make([]result.LinkSample, len(flows))
	for i, f := range flows {
		rate, latency := min(t.sends[f.From], t.receives[f.To]), 10+t.delay[f.From]+t.delay[f.To]
		if from, to := t.leafOf[f.From], t.leafOf[f.To]; from != to {
			rate, latency = min(rate, t.up[from]/leaving[from], t.down[to]/entering[to]), latency+20
		}
		if limit, ok := t.limits[f]; ok {
			rate = min(rate, limit)
		}
		samples[i] = result.LinkSample{Latency: float32(latency * t.disturbance()), Bandwidth: float32(rate / t.disturbance())}
	}
	return samples, nil
}

func (t *tree) disturbance() float64 {
	if t.random.Float64() < t.upsets {
		return 2 + 8*t.random.Float64()
	}
	return math.Exp(t.noise * t.random.NormFloat64())
}

func (t *tree) survey(tb testing.TB) *result.Links {
	tb.Helper()
	hosts := make([]string, len(t.leafOf))
	for i := range hosts {
		hosts[i] = fmt.Sprint("n", i)
	}
	links, err := fabric.Survey(hosts, t.measure, func(string) {})
	if err != nil {
		tb.Fatal(err)
	}
	links.Simulated = true
	return links
}
