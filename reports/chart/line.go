package chart

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"example.com/osubench/analysis/exhibit"
)

// A placer gives the point of two values.
type placer func(x, y float64) vg.Point

// A line is a series as it is drawn.
type line struct {
	name      string
	points    []exhibit.Point
	scattered bool
	// alone means that no other line is in the panel.
	alone  bool
	colour color.NRGBA
	shape  draw.GlyphDrawer
}

func newLine(series exhibit.Series, index int, x *scale) line {
	l := line{points: thin(series, x), scattered: series.Scattered, colour: colours[index%len(colours)], shape: shapes[index%len(shapes)]}
	if index >= maxKeys {
		l.colour = blend(grey, white, 0.6)
	}
	return l
}

// thin drops what cannot be drawn. Of a long series it keeps, in each narrow
// column of the plot, the lowest and the highest point and the highest that is flagged.
// Scattered points also keep an even sample, since the extremes alone would look like two bands.
func thin(series exhibit.Series, x *scale) (kept []exhibit.Point) {
	const columns, sampled = 500, 20
	points := slices.DeleteFunc(slices.Clone(series.Points), func(p exhibit.Point) bool { return !drawable(p.X) || !drawable(p.Y) })
	for i, p := range points {
		if !drawable(p.Low) || !drawable(p.High) {
			points[i].Low, points[i].High = 0, 0
		}
	}
	if len(points) <= 3*columns {
		return points
	}
	column := func(p exhibit.Point) int { return int(columns * (x.position(p.X) - x.from) / (x.to - x.from)) }
	for len(points) > 0 {
		low, high, flagged, n := 0, 0, -1, 0
		for first := column(points[0]); n < len(points) && column(points[n]) == first; n++ {
			p := points[n]
			if p.Y < points[low].Y {
				low = n
			}
			if p.Y > points[high].Y {
				high = n
			}
			if p.Flagged && (flagged < 0 || p.Y > points[flagged].Y) {
				flagged = n
			}
		}
		chosen := []int{low, high}
		if flagged >= 0 {
			chosen = append(chosen, flagged)
		}
		for i := 0; series.Scattered && i < n; i += (n + sampled - 1) / sampled {
			chosen = append(chosen, i)
		}
		slices.Sort(chosen)
		for _, i := range slices.Compact(chosen) {
			kept = append(kept, points[i])
		}
		points = points[n:]
	}
	return kept
}

// band shades the intervals, as one band along a line, and otherwise as bars.
func (l line) band(c draw.Canvas, place placer) {
	if !slices.ContainsFunc(l.points, func(p exhibit.Point) bool { return p.Low < p.High }) {
		return
	}
	var lows, highs []vg.Point
	for _, p := range l.points {
		if p.Low >= p.High {
			p.Low, p.High = p.Y, p.Y
		}
		lows, highs = append(lows, place(p.X, p.Low)), append(highs, place(p.X, p.High))
	}
	tint := l.colour
	if l.scattered || len(l.points) == 1 {
		tint.A = 110
		for i := range lows {
			c.StrokeLines(draw.LineStyle{Color: tint, Width: min(3, plotWidth/vg.Length(2*len(lows)))}, []vg.Point{lows[i], highs[i]})
		}
		return
	}
	tint.A = 50
	slices.Reverse(highs)
	c.FillPolygon(tint, append(lows, highs...))
}

func (l line) stroke(c draw.Canvas, place placer) {
	// A line of more points than this is thinner, and has only enough shapes to be told from others.
	const dense = 100
	points := make([]vg.Point, len(l.points))
	for i, p := range l.points {
		points[i] = place(p.X, p.Y)
	}
	width, radius, stride := vg.Length(1.5), max(1.3, min(2.8, 3.3-vg.Length(len(points))/70)), 1
	if !l.scattered && len(points) > dense {
		width, radius, stride = 1, 2.8, len(points)/12
	}
	if !l.scattered && len(points) > 1 {
		c.StrokeLines(draw.LineStyle{Color: l.colour, Width: width}, points)
	}
	if l.alone && stride > 1 {
		return
	}
	for i := 0; i < len(points); i += stride {
		c.DrawGlyphNoClip(draw.GlyphStyle{Color: l.colour, Radius: radius, Shape: l.shape}, points[i])
	}
}

func (l line) flags(c draw.Canvas, place placer) {
	for _, p := range l.points {
		if p.Flagged {
			ring(c, place(p.X, p.Y))
		}
	}
}

func (l line) sample(c draw.Canvas, centre vg.Point) {
	if !l.scattered {
		strokeSample(c, draw.LineStyle{Color: l.colour, Width: 1.5}, centre)
	}
	c.DrawGlyphNoClip(draw.GlyphStyle{Color: l.colour, Radius: 2.8, Shape: l.shape}, centre)
}

func strokeSample(c draw.Canvas, style draw.LineStyle, centre vg.Point) {
	c.StrokeLine2(style, centre.X-sampleWidth/2, centre.Y, centre.X+sampleWidth/2, centre.Y)
}
