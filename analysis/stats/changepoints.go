package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/combin"
	"gonum.org/v1/gonum/stat/distuv"
)

// LeastRun is the fewest entries that make a level. Fewer are outliers.
const LeastRun = 3

// Columns are quantities that were measured on the same series of entries. NaN is a missing value.
type Columns [][]float64

// Present returns the values that are not missing.
func Present(values []float64) []float64 { return slices.DeleteFunc(slices.Clone(values), math.IsNaN) }

// EntriesForChange is the fewest entries in which [Columns.ChangePoints] can find a change.
func EntriesForChange(level float64) int {
	n := 2 * LeastRun
	// The cleanest change parts the entries into halves, either of which may come first.
	for 2/float64(combin.Binomial(n, n/2)) > level*2/3 {
		n++
	}
	return n
}

// ChangePoints returns the entries at which a new level starts, in order. It is binary segmentation on ranks.
// Each split must pass a permutation test over all columns and places at once, so a series
// without a change gives one with chance level. Then, weakest first, it drops the splits whose
// strength is not positive, given the levels from one entry to the split and from there to another.
func (c Columns) ChangePoints(level float64, strength func(from, at, to int) float64) []int {
	c = slices.Clone(c)
	for i, column := range c {
		c[i] = withoutBlips(column)
	}
	edges := slices.Concat([]int{0}, c.split(0, len(c[0]), level), []int{len(c[0])})
	strengths := make([]float64, len(edges))
	settle := func(i int) {
		if strengths[i] = math.Inf(1); i > 0 && i < len(edges)-1 {
			edges[i] = c.locate(edges[i-1], edges[i], edges[i+1])
			strengths[i] = strength(edges[i-1], edges[i], edges[i+1])
		}
	}
	for i := range edges {
		settle(i)
	}
	for weakest := slices.Min(strengths); weakest <= 0; weakest = slices.Min(strengths) {
		i := slices.Index(strengths, weakest)
		edges, strengths = slices.Delete(edges, i, i+1), slices.Delete(strengths, i, i+1)
		settle(i - 1)
		settle(i)
	}
	return edges[1 : len(edges)-1]
}

// withoutBlips blanks the values that stand far from those around them, and are too few to be a level.
// They would take the extreme ranks, and so hide a change.
func withoutBlips(column []float64) []float64 {
	const width, deviations = 2*LeastRun - 1, 5
	values := Present(column)
	if len(values) < width {
		return column
	}
	// Steps from entry to entry show the noise whatever the level does.
	steps := make([]float64, len(values)-1)
	for i := range steps {
		steps[i] = values[i+1] - values[i]
	}
	reach, kept, at := deviations*Spread(steps)/math.Sqrt2, slices.Clone(column), 0
	for i, v := range column {
		if math.IsNaN(v) {
			continue
		}
		from := min(max(at-width/2, 0), len(values)-width)
		if at++; math.Abs(v-Median(values[from:from+width])) > reach {
			kept[i] = math.NaN()
		}
	}
	return kept
}

func (c Columns) split(from, to int, level float64) []int {
	if to-from < 2*LeastRun {
		return nil
	}
	s := newScan(c, from, to)
	score, w := s.best(inOrder(to - from))
	if score == 0 {
		return nil
	}
	shuffled := func(order []int) float64 { score, _ := s.best(order); return score }
	if !s.isBeyondDoubt(score, level) && !rareAmongOrders([]float64{score}, to-from, level, shuffled)[0] {
		return nil
	}
	end := c.locate(from+w.from, from+w.to, to)
	later := append([]int{end}, c.split(end, to, level)...)
	if w.from == 0 {
		return append(c.split(from, end, level), later...)
	}
	start := c.locate(from, min(from+w.from, end-1), end)
	return slices.Concat(c.split(from, start, level), []int{start}, c.split(start, end, level), later)
}

// locate moves a split to where the entries best fit the medians of its sides; ranks alone would pull it towards the
// middle. Of places that fit alike it takes the last, so that the new level starts at an entry that shows it.
func (c Columns) locate(from, at, to int) int {
	leaning := make([]float64, to-from)
	for _, column := range c {
		left, right := Present(column[from:at]), Present(column[at:to])
		if len(left) == 0 || len(right) == 0 {
			continue
		}
		before, after := Median(left), Median(right)
		for i, v := range column[from:to] {
			if !math.IsNaN(v) {
				leaning[i] += (math.Abs(v-before) - math.Abs(v-after)) * math.Abs(after-before)
			}
		}
	}
	sum, least := 0.0, math.Inf(1)
	for i, lean := range leaning[:len(leaning)-1] {
		if sum += lean; sum <= least {
			at, least = from+i+1, sum
		}
	}
	return at
}

// A window is a stretch of entries that may stand apart from the rest.
type window struct{ from, to int }

// windowsOf lists every first part of n entries, and inner stretches on a grid that keeps their number linear in n.
func windowsOf(n int) (windows []window) {
	for to := LeastRun; to <= n-LeastRun; to++ {
		windows = append(windows, window{0, to})
	}
	for width := LeastRun; width < n; width += max(1, width/3) {
		for from := LeastRun; from+width <= n-LeastRun; from += max(1, width/4) {
			windows = append(windows, window{from, from + width})
		}
	}
	return windows
}

// A scan scores the windows of a stretch of entries, in any order of those.
type scan struct {
	windows []window
	columns []scanColumn
	// The rest is scratch space: running totals over entries, and a score for each window.
	sums, scores []float64
	counts       []int
}

type scanColumn struct {
	// scores are the normal scores of the ranks, and present is 1 or 0, by entry.
	scores  []float64
	present []int
	// weights has the inverse variance of a sum of so many scores, or 0 if either side would be too short.
	weights []float64
}

func newScan(c Columns, from, to int) *scan {
	n := to - from
	s := &scan{windows: windowsOf(n), sums: make([]float64, n+1), counts: make([]int, n+1)}
	s.scores = make([]float64, len(s.windows))
	for _, values := range c {
		scores := rankScores(Present(values[from:to]), distuv.UnitNormal.Quantile)
		m := len(scores)
		if m < 2*LeastRun {
			continue
		}
		column := scanColumn{make([]float64, n), make([]int, n), make([]float64, m+1)}
		for i, v := range values[from:to] {
			if !math.IsNaN(v) {
				column.scores[i], column.present[i], scores = scores[0], 1, scores[1:]
			}
		}
		for k := LeastRun; k <= m-LeastRun; k++ {
			column.weights[k] = float64(m) / float64(k*(m-k))
		}
		s.columns = append(s.columns, column)
	}
	return s
}

// best returns the window that stands out most, and its score. That is the 8-norm of the columns' squared
// deviates, which one column can carry alone and which many that agree raise further.
func (s *scan) best(order []int) (score float64, w window) {
	// An inner window claims two changes, so it must beat a single one clearly.
	const innerHandicap = 0.2
	clear(s.scores)
	for _, column := range s.columns {
		sum, count := 0.0, 0
		for i, entry := range order {
			sum, count = sum+column.scores[entry], count+column.present[entry]
			s.sums[i+1], s.counts[i+1] = sum, count
		}
		for k, w := range s.windows {
			d := s.sums[w.to] - s.sums[w.from]
			d *= d * column.weights[s.counts[w.to]-s.counts[w.from]]
			d *= d
			d *= d
			s.scores[k] += d * d
		}
	}
	for k, candidate := range s.scores {
		if s.windows[k].from > 0 {
			candidate *= innerHandicap
		}
		if candidate > score {
			score, w = candidate, s.windows[k]
		}
	}
	return math.Pow(score, 1.0/8), w
}

// isBeyondDoubt spares a long series the shuffling where Bonferroni's bound, which is far too strict, is met already.
func (s *scan) isBeyondDoubt(score, level float64) bool {
	columns := float64(len(s.columns))
	deviate := math.Sqrt(score / math.Pow(columns, 1.0/8))
	return 2*distuv.UnitNormal.Survival(deviate)*columns*float64(len(s.windows)) < level
}
