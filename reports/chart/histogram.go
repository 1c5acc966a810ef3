package chart

import (
	"image"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"example.com/osubench/analysis/exhibit"
)

func drawHistogram(h *exhibit.Histogram) image.Image {
	const height = 220
	values := slices.DeleteFunc(slices.Clone(h.Values), func(v float64) bool { return !drawable(v) })
	x := newScale(h.X, append(marked(h.Marks), values...))
	x.layOut(plotWidth, true)
	counts := make([]float64, min(max(int(2*math.Sqrt(float64(len(values)))), 15), 75))
	step := (x.to - x.from) / float64(len(counts))
	for _, v := range values {
		counts[min(int((x.position(v)-x.from)/step), len(counts)-1)]++
	}
	// On a linear scale, the few values of a tail would not show beside a tall peak.
	tallest := max(slices.Max(counts), 1)
	axis, floor := exhibit.Axis{Label: "Count"}, 0.0
	if tallest > 50 {
		axis, floor = exhibit.Axis{Label: "Count (log scale)", Log: true}, 0.6
	}
	y := newScale(axis, []float64{floor, tallest})
	y.from = y.position(floor)
	y.layOut(height, false)
	p := &panel{plot: newPlot(x, y)}
	p.plot.Add(grid(x, y), layer(func(c draw.Canvas, at func(x, y float64) vg.Point) {
		for i, n := range counts {
			if left := x.from + step*float64(i); n > 0 {
				fillBox(c, colours[0], at(left+step/20, y.from), at(left+step-step/20, y.position(n)))
			}
		}
	}), markLines(&p.legend, h.Marks, x, true))
	return stack(h.Title, []*panel{p}, x, height)
}
