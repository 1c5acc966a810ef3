package chart

import (
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"example.com/osubench/analysis/exhibit"
)

// Marks are told apart by their dashes, and named in the legend, where a label can cover no data.
var dashes = [][]vg.Length{{6, 3}, {1.5, 2.5}, {8, 2.5, 1.5, 2.5}, {13, 3}, {3, 5}, {6, 2, 1.5, 2, 1.5, 2}}

func marked(marks []exhibit.Mark) (values []float64) {
	for _, m := range marks {
		values = append(values, m.At)
	}
	return values
}

// markLines adds marks to keys, and returns their lines across the plot. Marks of one label look alike.
func markLines(keys *legend, marks []exhibit.Mark, s *scale, vertical bool) layer {
	marks = slices.DeleteFunc(slices.Clone(marks), func(m exhibit.Mark) bool { return !drawable(m.At) })
	styles, unnamed := map[string]draw.LineStyle{"": {Color: grey, Width: 0.8}}, 0
	for _, m := range marks {
		if _, known := styles[m.Label]; known {
			continue
		}
		if len(styles) > len(dashes) {
			styles[m.Label], unnamed = styles[""], unnamed+1
			continue
		}
		style := draw.LineStyle{Color: ink, Width: 1, Dashes: dashes[len(styles)-1]}
		if !vertical {
			style.Color = grey
		}
		styles[m.Label] = style
		keys.add(m.Label, func(c draw.Canvas, centre vg.Point) { strokeSample(c, style, centre) })
	}
	keys.addMore(unnamed, "as solid lines")
	return func(c draw.Canvas, at func(x, y float64) vg.Point) {
		for _, m := range marks {
			if p := at(s.position(m.At), s.position(m.At)); vertical {
				c.StrokeLine2(styles[m.Label], p.X, c.Min.Y, p.X, c.Max.Y)
			} else {
				c.StrokeLine2(styles[m.Label], c.Min.X, p.Y, c.Max.X, p.Y)
			}
		}
	}
}
