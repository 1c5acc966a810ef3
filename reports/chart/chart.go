// Package chart draws exhibits as pictures, with gonum/plot. Whatever the
// figures, it draws something: what is not a number is left out.
package chart

import (
	"image"
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"example.com/osubench/analysis/exhibit"
)

// A picture is 1,280 pixels wide, and its text stays legible at half of that.
const (
	dpi                  = 144
	pageWidth  vg.Length = 640
	margin     vg.Length = 14
	innerWidth           = pageWidth - 2*margin
	lineHeight vg.Length = 16
)

// Draw returns the picture of e, or nil if e is a table. It may be called concurrently.
func Draw(e exhibit.Exhibit) image.Image {
	switch e := e.(type) {
	case *exhibit.Lines:
		return drawLines(e)
	case *exhibit.Matrix:
		return drawMatrix(e)
	case *exhibit.Histogram:
		return drawHistogram(e)
	case *exhibit.Seats:
		return drawSeats(e)
	}
	return nil
}

// A page is a picture that is filled from the top. Its canvas is the part still free.
type page struct {
	draw.Canvas
	image image.Image
}

// newPage returns a page with the given height free under its title.
func newPage(title string, height vg.Length) *page {
	const titleHeight = 24
	canvas := vgimg.NewWith(vgimg.UseWH(pageWidth, height+titleHeight+2*margin), vgimg.UseDPI(dpi))
	p := &page{draw.Crop(draw.New(canvas), margin, -margin, margin, -margin), canvas.Image()}
	top, style := p.take(titleHeight), bold(textStyle(14, draw.XLeft))
	style = shrink(style, title, max(innerWidth, style.Width(title)*0.8))
	write(top, style, vg.Point{X: top.Min.X, Y: top.Max.Y - 8}, fit(style, title, innerWidth))
	return p
}

// take gives up a strip at the top of the page.
func (p *page) take(height vg.Length) draw.Canvas {
	strip := p.Canvas
	p.Max.Y -= height
	strip.Min.Y = p.Max.Y
	return strip
}

// newPlot returns a plot whose coordinates are the positions of its scales.
func newPlot(x, y *scale) *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	x.configure(&p.X)
	y.configure(&p.Y)
	return p
}

// A layer is a [plot.Plotter] that is given the way from positions to points.
type layer func(c draw.Canvas, at func(x, y float64) vg.Point)

func (l layer) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	l(c, func(a, b float64) vg.Point { return vg.Point{X: x(a), Y: y(b)} })
}

func fillBox(c draw.Canvas, colour color.Color, a, b vg.Point) {
	c.FillPolygon(colour, corners(a, b))
}

func corners(a, b vg.Point) []vg.Point {
	return []vg.Point{a, {X: a.X, Y: b.Y}, b, {X: b.X, Y: a.Y}, a}
}
