package experiment

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/osubench/analysis"
	"example.com/osubench/analysis/stats"
)

const (
	// falseProofs bounds the chance that a job's harmless suspects yield a proof. Looks and suspects share it equally.
	falseProofs = 0.05
	// A proof shows a speedup above leastSpeedup, and a clearance one below negligibleSpeedup.
	leastSpeedup, negligibleSpeedup = 1.05, 1.10
)

// looks are the numbers of pairs at which a suspect is judged. With fewer than four, a machine
// that flips between two speeds makes them all agree by chance too often.
var looks = []int{4, 5, 6, 8, 11, 15, 21, 30, 45, 64}

// A sample holds the logarithm of each pair's speedup.
type sample struct {
	logs []float64
	// understated means that some are only lower bounds, and overstated that some are only upper bounds.
	understated, overstated bool
}

// interval is Student's, with the chance tail of being wrong at each end. It needs two pairs.
func (s sample) interval(tail float64) stats.Ratio {
	n := float64(len(s.logs))
	mean, deviation := stat.MeanStdDev(s.logs, nil)
	margin := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(1-tail) * deviation / math.Sqrt(n)
	return stats.Ratio{Estimate: math.Exp(mean), Low: math.Exp(mean - margin), High: math.Exp(mean + margin)}
}

// decide judges one of so many suspects, at a look or when no more pairs will come.
func (s sample) decide(suspects int, last bool) analysis.Outcome {
	if n := len(s.logs); n < looks[0] || !last && !slices.Contains(looks, n) {
		return analysis.OutcomeUndecided
	}
	switch speedup := s.interval(falseProofs / float64(len(looks)*suspects)); {
	case speedup.Low > leastSpeedup && !s.overstated:
		return analysis.OutcomeProven
	case speedup.High < negligibleSpeedup && !s.understated:
		return analysis.OutcomeCleared
	}
	return analysis.OutcomeUndecided
}

// order returns the order of so many arms in a round. Each shuffled round is
// followed by its reverse, so that a steady drift favours no arm.
func order(arms, round int) []int {
	shuffled := rand.New(rand.NewPCG(1, uint64(round/2))).Perm(arms)
	if round%2 == 1 {
		slices.Reverse(shuffled)
	}
	return shuffled
}
