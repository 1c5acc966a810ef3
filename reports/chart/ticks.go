package chart

import (
	"math"

	"example.com/osubench/analysis/exhibit"
)

// ladders returns sets of round values that cover the scale, each sparser than the last.
func (s *scale) ladders() [][]float64 {
	low, high := s.from, s.to
	if s.Log {
		low, high = math.Exp2(low), math.Exp2(high)
	} else if s.least >= 0 {
		low = max(low, 0)
	}
	least := (high - low) / 10
	switch {
	case len(s.Names) > 0:
		return evenSteps(max(low, 0), min(high, float64(len(s.Names)-1)), max(1, least/6), 2, 1)
	case s.Log && s.Unit == exhibit.Bytes && high >= 3*low:
		return powers(max(low, 1), high, 2)
	case s.Log && high >= 6*low:
		return append([][]float64{multiples(low, high, 10, 1, 1, 2, 5), multiples(low, high, 10, 1, 1, 3)}, powers(low, high, 10)...)
	case s.Unit == exhibit.Bytes:
		return evenSteps(low, high, max(1, least), 2, 1)
	case s.whole && s.Unit == exhibit.Count:
		least = max(least, 1)
	}
	return evenSteps(low, high, least, 10, 1, 2, 5)
}

// evenSteps returns the multiples between low and high of ever larger round steps, of at least the given size.
func evenSteps(low, high, least, base float64, factors ...float64) (sets [][]float64) {
	for _, step := range multiples(least, 100*least, base, 1, factors...) {
		var set []float64
		for n := math.Ceil(low / step); n*step <= high; n++ {
			set = append(set, n*step)
		}
		sets = append(sets, set)
	}
	return sets
}

// powers returns every power of base between low and high, then every second, and so on.
func powers(low, high, base float64) (sets [][]float64) {
	for _, stride := range []float64{1, 2, 4, 5, 10, 20, 50, 100} {
		sets = append(sets, multiples(low, high, base, stride, 1))
	}
	return sets
}

// multiples returns the factors times every stride-th power of base, between low and high.
func multiples(low, high, base, stride float64, factors ...float64) (values []float64) {
	for n := stride * math.Floor(math.Log2(max(low, 1e-100))/math.Log2(base)/stride); math.Pow(base, n) <= high; n += stride {
		for _, factor := range factors {
			if v := factor * math.Pow(base, n); v >= low && v <= high {
				values = append(values, v)
			}
		}
	}
	return values
}
