package chart

import (
	"image"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"example.com/osubench/analysis/exhibit"
)

const (
	// plotWidth is about what the vertical axis leaves.
	plotWidth = innerWidth - 80
	// maxKeys is the most series that a legend names. The others are grey.
	maxKeys = 12
	// keyLength is the characters to which long names of series are abridged.
	keyLength = 48
)

// A panel is a plot under its legend.
type panel struct {
	legend legend
	plot   *plot.Plot
}

func drawLines(l *exhibit.Lines) image.Image {
	xs := marked(l.Marks)
	for _, p := range l.Panels {
		for _, series := range p.Series {
			for _, point := range series.Points {
				xs = append(xs, point.X)
			}
		}
	}
	x := newScale(l.X, xs)
	x.layOut(plotWidth, true)
	height := max(160, 280/vg.Length(max(len(l.Panels), 1)))
	panels := make([]*panel, len(l.Panels))
	for i, p := range l.Panels {
		panels[i] = newPanel(p, x, height)
		// Panels that show the same series share the first one's keys.
		if i > 0 && slices.EqualFunc(panels[i].legend.keys, panels[0].legend.keys, func(a, b key) bool { return a.label == b.label }) {
			panels[i].legend = legend{}
		}
	}
	for i, p := range panels {
		keys := &p.legend
		if i > 0 {
			keys = &legend{}
		}
		p.plot.Add(markLines(keys, l.Marks, x, true))
	}
	return stack(l.Title, panels, x, height)
}

// stack draws panels of one height over their horizontal axis.
func stack(title string, panels []*panel, x *scale, height vg.Length) image.Image {
	const gap = 14
	total := x.depth()
	for _, p := range panels {
		total += p.legend.height() + height + gap
	}
	page := newPage(title, total-gap)
	// Each panel is cropped to the narrowest, so that they line up.
	var left, right vg.Length = 0, pageWidth
	for i, p := range panels {
		if i < len(panels)-1 {
			p.plot.X.Label.Text, p.plot.X.Tick.Marker = "", plot.ConstantTicks{}
		}
		data := p.plot.DataCanvas(page.Canvas)
		left, right = max(left, data.Min.X), min(right, data.Max.X)
	}
	for i, p := range panels {
		p.legend.draw(page)
		c := page.Canvas
		if i < len(panels)-1 {
			c = page.take(height)
			page.take(gap)
		}
		data := p.plot.DataCanvas(c)
		p.plot.Draw(draw.Crop(c, left-data.Min.X, right-data.Max.X, 0, 0))
	}
	return page.image
}

func newPanel(source exhibit.Panel, x *scale, height vg.Length) *panel {
	ys, flagged := marked(source.Levels), false
	var names exhibit.Axis
	for _, series := range source.Series {
		names.Names = append(names.Names, series.Name)
	}
	names = names.Abridged(keyLength)
	lines := make([]line, len(source.Series))
	for i, series := range source.Series {
		lines[i] = newLine(series, i, x)
		lines[i].name, lines[i].alone = names.Name(i), len(lines) == 1
		for _, p := range lines[i].points {
			ys, flagged = append(ys, p.Y), flagged || p.Flagged
			if p.Low < p.High {
				ys = append(ys, p.High)
				// An interval that reaches zero runs off a logarithmic plot, and does not stretch it.
				if p.Low > 0 || !source.Y.Log {
					ys = append(ys, p.Low)
				}
			}
		}
	}
	y := newScale(source.Y, ys)
	y.layOut(height, false)
	p := &panel{plot: newPlot(x, y)}
	for _, l := range lines[:min(len(lines), maxKeys)] {
		p.legend.add(l.name, l.sample)
	}
	p.legend.addMore(len(lines)-maxKeys, "in grey")
	if flagged {
		p.legend.add(source.Flag, ring)
	}
	p.plot.Add(grid(x, y), markLines(&p.legend, source.Levels, y, false), layer(func(c draw.Canvas, at func(x, y float64) vg.Point) {
		place := func(a, b float64) vg.Point { return at(x.position(a), max(y.position(b), y.from)) }
		// Grey lines go underneath, and otherwise later series lie on earlier ones.
		named := min(len(lines), maxKeys)
		ordered := slices.Concat(lines[named:], lines[:named])
		for _, part := range []func(line, draw.Canvas, placer){line.band, line.stroke, line.flags} {
			for _, l := range ordered {
				part(l, c, place)
			}
		}
	}))
	return p
}
