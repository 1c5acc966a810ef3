package fabric

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"example.com/osubench/analysis/stats"
	"example.com/osubench/benchmarks/result"
)

// A Quantity is what a flow can be slow in.
type Quantity int

// The quantities. Latency comes from round trips, and so has no direction.
const (
	Bandwidth Quantity = iota
	Latency
)

// speed turns a value into one where more is better, and back.
func (q Quantity) speed(value float64) float64 {
	if q == Latency {
		return 1 / value
	}
	return value
}

func (q Quantity) speedOf(s result.LinkSample) float64 {
	if q == Latency {
		return q.speed(float64(s.Latency))
	}
	return float64(s.Bandwidth)
}

// How many times slower than usual a flow must be to count as slow.
const (
	// noisyFactor is above what sharing a CPU or a cache does to a TCP stream.
	noisyFactor = 3
	// steadyFactor still catches a link that came up at half its speed. It takes steadyHosts to know that the noise is small.
	steadyFactor, steadyHosts = 1.6, 8
	// latencyFactor is above the five switch hops against one of a three-level tree.
	latencyFactor = 8
)

// A scale tells slow flows from ordinary ones, in one quantity.
type scale struct {
	Quantity
	// rounds has the speeds from the rounds, and best the highest of those and the retests.
	rounds, best [][]float64
	// usual is the speed of control: the median host's fastest flow. Unlike the median flow,
	// it is a sound one even if most flows cross a bottleneck.
	usual, factor float64
	control       result.Flow
}

func newScale(links *result.Links, q Quantity) *scale {
	n := len(links.Hosts)
	s := &scale{Quantity: q, rounds: square[float64](n), best: square[float64](n), factor: latencyFactor}
	for f := range allFlows(n) {
		latency := min(links.Latency[f.From][f.To], links.Latency[f.To][f.From])
		s.rounds[f.From][f.To] = q.speedOf(result.LinkSample{Latency: latency, Bandwidth: links.Bandwidth[f.From][f.To]})
	}
	for from, row := range s.rounds {
		copy(s.best[from], row)
	}
	for _, r := range links.Retests {
		if s.best[r.From][r.To] = max(s.best[r.From][r.To], q.speedOf(r.LinkSample)); q == Latency {
			s.best[r.To][r.From] = s.best[r.From][r.To]
		}
	}
	s.chooseControl()
	if q == Bandwidth {
		s.factor = s.beyondNoise()
	}
	return s
}

func (s *scale) chooseControl() {
	fastest := make([]result.Flow, len(s.rounds))
	for f := range allFlows(len(s.rounds)) {
		for _, host := range [...]int{f.From, f.To} {
			if at(s.rounds, f) > at(s.rounds, fastest[host]) {
				fastest[host] = f
			}
		}
	}
	slices.SortStableFunc(fastest, s.compare)
	s.control = fastest[len(fastest)/2]
	s.usual = at(s.rounds, s.control)
}

func (s *scale) compare(a, b result.Flow) int { return cmp.Compare(at(s.rounds, a), at(s.rounds, b)) }

// beyondNoise takes the noise from the two directions of a pair, which differ little whatever the network's shape.
func (s *scale) beyondNoise() float64 {
	// The fastest of many flows is some deviations above the mean, and a slow one must be as far below it.
	const deviations, medianInDeviations = 8, 0.954
	n := len(s.rounds)
	if n < steadyHosts {
		return noisyFactor
	}
	var differences []float64
	for round := 0; round < Rounds(n) && len(differences) < enoughForMedian; round++ {
		for _, f := range pairings(n, round) {
			differences = append(differences, math.Abs(math.Log(at(s.rounds, f)/at(s.rounds, reverse(f)))))
		}
	}
	return min(max(math.Exp(deviations*stats.Median(differences)/medianInDeviations), steadyFactor), noisyFactor)
}

func (s *scale) isSlow(speed float64) bool { return speed*s.factor < s.usual }

const enoughForMedian = 2001

// level is the median speed of some flows in the rounds.
func (s *scale) level(flows []result.Flow) float64 {
	var speeds []float64
	for _, f := range spread(flows, enoughForMedian) {
		speeds = append(speeds, at(s.rounds, f))
	}
	return stats.Median(speeds)
}

// spread returns at most n flows, evenly spaced.
func spread(flows []result.Flow, n int) []result.Flow {
	some := make([]result.Flow, min(n, len(flows)))
	for i := range some {
		some[i] = flows[(2*i+1)*len(flows)/(2*len(some))]
	}
	return some
}

func at[T bool | float64](matrix [][]T, f result.Flow) T { return matrix[f.From][f.To] }

func allFlows(n int) iter.Seq[result.Flow] {
	return func(yield func(result.Flow) bool) {
		for from := range n {
			for to := range n {
				if from != to && !yield(result.Flow{From: from, To: to}) {
					return
				}
			}
		}
	}
}
