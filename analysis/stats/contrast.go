package stats

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/combin"
)

// A Block holds values measured under like conditions, so that if nothing
// changed, any of them could as well have been on the other side. Neither side is empty.
type Block struct{ Base, New []float64 }

// A Contrast is the material of a permutation test of whether New exceeds Base.
type Contrast []Block

// Arrangements counts the ways to deal the values to the sides. Its inverse is the least p-value that c can give.
func (c Contrast) Arrangements() float64 {
	logarithm := 0.0
	for _, b := range c {
		logarithm += combin.LogGeneralizedBinomial(float64(len(b.Base)+len(b.New)), float64(len(b.New)))
	}
	return math.Round(math.Exp(logarithm))
}

// Score says by how many standard deviations New exceeds Base by more than shift.
func (c Contrast) Score(shift float64) (score float64) {
	for i, weights := range c.weights(shift) {
		score += floats.Sum(weights[len(c[i].Base):])
	}
	return score
}

// weights returns each block's values, Base first, scaled so that those dealt at random to New sum to a mean of 0
// and a variance of 1. Outliers are pulled in without regard to their side, which keeps the test exact.
func (c Contrast) weights(shift float64) [][]float64 {
	const pulledIn = 0.4 // of the number of values on the smaller side
	weights, distances, smaller := make([][]float64, len(c)), []float64(nil), 0
	for i, b := range c {
		w := slices.Concat(b.Base, b.New)
		floats.AddConst(-shift, w[len(b.Base):])
		sorted := slices.Clone(w)
		slices.Sort(sorted)
		floats.AddConst(-(sorted[(len(w)-1)/2]+sorted[len(w)/2])/2, w)
		for _, v := range w {
			distances = append(distances, math.Abs(v))
		}
		weights[i], smaller = w, smaller+min(len(b.Base), len(b.New))
	}
	slices.Sort(distances)
	limit, variance := distances[len(distances)-1-int(pulledIn*float64(smaller))], 0.0
	for i, w := range weights {
		for j, v := range w {
			w[j] = max(-limit, min(v, limit))
		}
		floats.AddConst(-stat.Mean(w, nil), w)
		variance += floats.Dot(w, w) * float64(len(c[i].Base)*len(c[i].New)) / float64(len(w)*(len(w)-1))
	}
	scale := 0.0
	if variance > 0 {
		scale = 1 / math.Sqrt(variance)
	}
	for _, w := range weights {
		floats.Scale(scale, w)
	}
	return weights
}

// ShiftAt returns the shift that has the given score, or an infinity if none has. The values
// are taken for logarithms. A score of 0 gives the estimate, and 1.96 and -1.96 its 95% interval.
func (c Contrast) ShiftAt(score float64) float64 {
	const reach, precision = 100, 1e-6
	low, high := -float64(reach), float64(reach)
	switch {
	case c.Score(low) <= score:
		return math.Inf(-1)
	case c.Score(high) > score:
		return math.Inf(1)
	}
	for high-low > precision {
		if middle := (low + high) / 2; c.Score(middle) > score {
			low = middle
		} else {
			high = middle
		}
	}
	return (low + high) / 2
}

// CriticalScore returns the score that the highest of family exceeds with a chance of at most alpha if nothing
// changed, by permutation of the maximum (Westfall and Young). It gives the same answer every time.
//
// Blocks of the same position and size are dealt alike in all contrasts. That keeps the rows of
// a launch together, so that rows which move together cost little more than one.
func CriticalScore(family []Contrast, alpha float64) float64 {
	const permutations, roundingError = 4999, 1e-9
	type term struct {
		weights []float64
		dealer  *dealer
	}
	dealers, sums := map[[3]int]*dealer{}, make([][]term, len(family))
	for i, c := range family {
		for position, weights := range c.weights(0) {
			shape := [3]int{position, len(weights), len(c[position].New)}
			if dealers[shape] == nil {
				dealers[shape] = newDealer(shape[0], shape[1], shape[2])
			}
			sums[i] = append(sums[i], term{weights, dealers[shape]})
		}
	}
	highest := make([]float64, permutations)
	for p := range highest {
		for _, d := range dealers {
			d.deal()
		}
		for _, terms := range sums {
			score := 0.0
			for _, t := range terms {
				for _, i := range t.dealer.hand {
					score += t.weights[i]
				}
			}
			highest[p] = max(highest[p], score)
		}
	}
	slices.Sort(highest)
	return highest[permutations-int(alpha*(permutations+1))] + roundingError
}

// A dealer chooses the values of a block that go to New. Its hand is the front of its deck.
type dealer struct {
	random     *rand.Rand
	deck, hand []int
}

func newDealer(position, values, dealt int) *dealer {
	deck := make([]int, values)
	for i := range deck {
		deck[i] = i
	}
	return &dealer{rand.New(rand.NewPCG(uint64(position), uint64(values)<<32|uint64(dealt))), deck, deck[:dealt]}
}

func (d *dealer) deal() {
	for i := range d.hand {
		j := i + d.random.IntN(len(d.deck)-i)
		d.deck[i], d.deck[j] = d.deck[j], d.deck[i]
	}
}
