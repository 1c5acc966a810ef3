package stats

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// rareAmongOrders is a seeded permutation test. It reports, for each observed score, whether under a share
// level of the orders of n things score as high. It ends once none can be so rare, so mere noise is cheap to test.
func rareAmongOrders(observed []float64, n int, level float64, score func(order []int) float64) []bool {
	// A score whose chance is level is matched about so many times.
	const enough, rounding = 40, 1e-9
	random := rand.New(rand.NewPCG(1, uint64(n)))
	order, matches, open := inOrder(n), make([]int, len(observed)), len(observed)
	for left := int(enough / level); left > 0 && open > 0; left-- {
		random.Shuffle(n, func(i, j int) { order[i], order[j] = order[j], order[i] })
		s := score(order)
		for i, o := range observed {
			if s >= o-rounding*math.Abs(o) {
				if matches[i]++; matches[i] == enough {
					open--
				}
			}
		}
	}
	rare := make([]bool, len(observed))
	for i := range rare {
		rare[i] = matches[i] < enough
	}
	return rare
}

func inOrder(n int) []int {
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	return order
}

// rankScores gives each value the score of its quantile, ties sharing that of their middle,
// scaled to a mean of 0 and a variance of 1. Values that are all the same score 0.
func rankScores(values []float64, score func(quantile float64) float64) []float64 {
	n, order := len(values), inOrder(len(values))
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
	scores := make([]float64, n)
	if n == 0 || values[order[0]] == values[order[n-1]] {
		return scores
	}
	for from, to := 0, 0; from < n; from = to {
		for to < n && values[order[to]] == values[order[from]] {
			to++
		}
		for _, i := range order[from:to] {
			scores[i] = score(float64(from+to) / float64(2*n))
		}
	}
	mean, deviation := stat.MeanStdDev(scores, nil)
	for i := range scores {
		scores[i] = (scores[i] - mean) / deviation
	}
	return scores
}
