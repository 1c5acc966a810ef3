package chart

import (
	"cmp"
	"image"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"example.com/osubench/analysis/exhibit"
)

// maxSide keeps a cell several pixels wide.
const maxSide = 128

func drawMatrix(m *exhibit.Matrix) image.Image {
	g := m.Pool(maxSide)
	rows, columns := m.Size()
	height := min(max(vg.Length(rows)*36, 60), 420)
	y := cellScale(m.Rows, rows)
	y.layOut(height, false)
	x := cellScale(m.Columns, columns)
	x.layOut(innerWidth-labelRoom-widest(y.ticks)-10, true)

	var keys legend
	if len(m.Flagged) > 0 {
		label := cmp.Or(m.Flag, "flagged")
		if len(y.ticks) < rows || len(x.ticks) < columns {
			label += ": " + m.FirstFlagged()
		}
		keys.add(label, func(c draw.Canvas, centre vg.Point) { outline(c, flagLine, centre, centre) })
	}
	keys.add(g.Note(), nil)
	const barHeight = 40
	page := newPage(m.Title, barHeight+keys.height()+height+x.depth())
	colourBar(page.take(barHeight), m.Value, g)
	keys.draw(page)
	p := newPlot(x, y)
	p.Y.Scale = plot.InvertedScale{Normalizer: plot.LinearScale{}}
	p.Add(layer(func(c draw.Canvas, at func(x, y float64) vg.Point) {
		each := func(visit func(cell exhibit.Cell, a, b vg.Point)) {
			corner := func(i, j int) vg.Point {
				return onPixel(at(float64(min(j*g.Block, columns))-0.5, float64(min(i*g.Block, rows))-0.5))
			}
			for i, row := range g.Cells {
				for j, cell := range row {
					visit(cell, corner(i+1, j), corner(i, j+1))
				}
			}
		}
		each(func(cell exhibit.Cell, a, b vg.Point) { fillCell(c, m.Value.Unit, g, cell, a, b) })
		// A white rim sets an outline off from any shade.
		for _, style := range []draw.LineStyle{{Color: white, Width: flagLine.Width + 1.5}, flagLine} {
			each(func(cell exhibit.Cell, a, b vg.Point) {
				if cell.Flagged {
					outline(c, style, a, b)
				}
			})
		}
	}))
	p.Draw(page.Canvas)
	return page.image
}

func cellScale(axis exhibit.Axis, n int) *scale {
	names := make([]string, max(n, 1))
	for i := range n {
		names[i] = axis.Name(i)
	}
	return &scale{Axis: exhibit.Axis{Label: axis.Label, Names: names}.Abridged(nameLength), from: -0.5, to: float64(len(names)) - 0.5}
}

// onPixel rounds p, so that neighbouring boxes meet without a seam.
func onPixel(p vg.Point) vg.Point {
	round := func(l vg.Length) vg.Length { return vg.Length(math.Round(l.Dots(dpi))) * vg.Inch / dpi }
	return vg.Point{X: round(p.X), Y: round(p.Y)}
}

// fillCell shades the cell from a to b, and writes its value if there is room.
func fillCell(c draw.Canvas, unit exhibit.Unit, g exhibit.Grid, cell exhibit.Cell, a, b vg.Point) {
	size := b.Sub(a)
	if min(size.X, size.Y) > 10 {
		a = a.Add(vg.Point{X: 1, Y: 1})
	}
	if math.IsNaN(cell.Value) {
		fillBox(c, faint, a, b)
		return
	}
	badness := g.Badness(cell.Value)
	fillBox(c, shade(badness), a, b)
	if size.X < 40 || size.Y < 14 {
		return
	}
	style, text := labelStyle(draw.XCenter), unit.Format(cell.Value, 3)
	if unit.IsRate() && size.X < 110 {
		text = exhibit.Count.Format(cell.Value, 3)
	}
	if badness < 0.55 {
		style.Color = white
	}
	write(c, shrink(style, text, size.X-8), a.Add(b).Scale(0.5), text)
}

var flagLine = draw.LineStyle{Color: alarm, Width: 2}

// outline marks a flagged cell, and is large enough to be seen around a tiny one.
func outline(c draw.Canvas, style draw.LineStyle, a, b vg.Point) {
	const least = 10
	grow := vg.Point{X: max(least-(b.X-a.X), -3) / 2, Y: max(least-(b.Y-a.Y), -3) / 2}
	box := corners(a.Sub(grow), b.Add(grow))
	c.StrokeLines(style, append(box, box[1]))
}

// colourBar shows the scale from the best value to the worst.
func colourBar(c draw.Canvas, axis exhibit.Axis, g exhibit.Grid) {
	const width, steps = 300, 100
	left, top, style := c.Min.X, c.Max.Y-2, labelStyle(draw.XLeft)
	label := fit(style, axis.Label, innerWidth-width-80)
	write(c, style, vg.Point{X: left, Y: top - 6}, label)
	left += max(style.Width(label)+16, 50)
	for i := range steps {
		x := left + width*vg.Length(i)/steps
		fillBox(c, shade(float64(i)/(steps-1)), onPixel(vg.Point{X: x, Y: top - 12}), onPixel(vg.Point{X: x + width/steps, Y: top}))
	}
	for _, badness := range []float64{0, 0.5, 1} {
		x, text := left+width*vg.Length(badness), axis.Unit.Format(g.Between(badness), 3)
		c.StrokeLine2(draw.LineStyle{Color: grey, Width: 0.5}, x, top-12, x, top-16)
		write(c, shrink(tickStyle(), text, 100), vg.Point{X: x, Y: top - 23}, text)
	}
}
