package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// A Grouping gives each value the number of its group. Those run from 0 without a gap.
type Grouping []int

// Groups counts the groups.
func (g Grouping) Groups() int { return slices.Max(g) + 1 }

// Split returns the values of each group.
func (g Grouping) Split(values []float64) [][]float64 {
	groups := make([][]float64, g.Groups())
	for i, v := range values {
		groups[g[i]] = append(groups[g[i]], v)
	}
	return groups
}

// Differing reports which of several groupings have groups that differ, by Kruskal and Wallis's rank statistic.
// If the values depend on none, the chance that any is reported is level: each is held against the best of
// all groupings on shuffled values (Westfall and Young), so two that are alike cost no more than one.
func Differing(values []float64, groupings []Grouping, level float64) []bool {
	// With more values than this, the normal law is close enough and shuffling is slow.
	const mostToShuffle = 200
	scores := rankScores(values, func(quantile float64) float64 { return quantile })
	sizes, sums := make([][][]float64, len(groupings)), make([]float64, len(values))
	for k, g := range groupings {
		sizes[k] = g.Split(values)
	}
	deviate := func(k int, order []int) float64 {
		freedom, h := float64(len(sizes[k])-1), 0.0
		if freedom == 0 || len(sizes[k]) == len(values) {
			return -math.MaxFloat32
		}
		clear(sums)
		for i, group := range groupings[k] {
			sums[group] += scores[order[i]]
		}
		for group, members := range sizes[k] {
			h += sums[group] * sums[group] / float64(len(members))
		}
		// Wilson and Hilferty's cube root puts any number of groups on one scale.
		variance := 2 / (9 * freedom)
		return (math.Cbrt(h/freedom) - 1 + variance) / math.Sqrt(variance)
	}
	observed, differing, order := make([]float64, len(groupings)), make([]bool, len(groupings)), inOrder(len(values))
	for k := range groupings {
		observed[k] = deviate(k, order)
		differing[k] = distuv.UnitNormal.Survival(observed[k])*float64(len(groupings)) < level
	}
	if len(values) > mostToShuffle {
		return differing
	}
	return rareAmongOrders(observed, len(values), level, func(order []int) float64 {
		best := math.Inf(-1)
		for k := range groupings {
			best = max(best, deviate(k, order))
		}
		return best
	})
}

// Scatter is the mean distance of values from the median of their group, allowing for
// the medians having been fitted to them. Some group must have two values.
func Scatter(groups [][]float64) float64 {
	sum, n := 0.0, 0
	for _, group := range groups {
		centre := Median(group)
		for _, v := range group {
			sum += math.Abs(v - centre)
		}
		n += len(group)
	}
	return sum / math.Sqrt(float64(n*(n-len(groups))))
}

// TypicalRatio is [RatioOf] without the values that lie far from the rest of their side.
func TypicalRatio(numerators, denominators []float64) (Ratio, bool) {
	const deviations = 5
	if len(numerators) < 2 || len(denominators) < 2 {
		return Ratio{}, false
	}
	var logs [2][]float64
	for i, side := range [][]float64{numerators, denominators} {
		for _, v := range side {
			logs[i] = append(logs[i], math.Log(v))
		}
	}
	reach := deviations * max(Spread(logs[0]), Spread(logs[1]))
	typical := func(side []float64) []float64 {
		centre := Median(side)
		kept := slices.DeleteFunc(slices.Clone(side), func(v float64) bool { return math.Abs(math.Log(v/centre)) > reach })
		if len(kept) < 2 {
			return side
		}
		return kept
	}
	return RatioOf(typical(numerators), typical(denominators))
}
