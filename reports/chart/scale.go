package chart

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"example.com/osubench/analysis/exhibit"
)

// A scale turns the values of an axis into positions, which are linear. A
// logarithmic one keeps a place for zero below its least positive value.
type scale struct {
	exhibit.Axis
	// least and most are the extreme values, leaving out the zeros of a logarithmic scale.
	least, most float64
	hasZero     bool
	// whole means that every value is a whole number.
	whole bool
	// from and to are the positions of the two ends.
	from, to float64
	ticks    []plot.Tick
	label    string
	// upright means that the ticks' labels are turned to read upwards.
	upright bool
}

// drawable leaves out NaN, and what would overflow when subtracted or scaled.
func drawable(v float64) bool { return math.Abs(v) < 1e100 }

// newScale spans values, with a margin.
func newScale(axis exhibit.Axis, values []float64) *scale {
	s := &scale{Axis: axis.Abridged(nameLength), least: math.Inf(1), most: math.Inf(-1), whole: true}
	s.Log = s.Log && len(s.Names) == 0 && slices.ContainsFunc(values, func(v float64) bool { return v > 0 && drawable(v) })
	for _, v := range values {
		if s.Log && v <= 0 {
			s.hasZero = true
		} else if drawable(v) {
			s.least, s.most, s.whole = min(s.least, v), max(s.most, v), s.whole && v == math.Trunc(v)
		}
	}
	if s.least > s.most {
		s.least, s.most = 0, 1
	}
	s.from, s.to = s.position(s.least), s.position(s.most)
	if s.hasZero {
		s.from = s.position(0)
	}
	pad := (s.to - s.from) * 0.04
	switch {
	case len(s.Names) > 0:
		pad = max(pad/2, 0.5)
	case s.whole && s.Unit == exhibit.Count && !s.Log && pad > 1e-6*math.Abs(s.to):
		pad = max(pad, 0.25)
	case s.Log:
		if pad < 1e-6 {
			pad = 1
		}
	case pad > 1e-6*math.Abs(s.to):
	case s.to == 0:
		s.to, pad = 1, 0.04
	default:
		pad = math.Abs(s.to) / 2
	}
	s.from, s.to = s.from-pad, s.to+pad
	return s
}

func (s *scale) position(v float64) float64 {
	switch {
	case !s.Log:
		return v
	case v <= 0:
		return math.Log2(s.least) - max(1, (math.Log2(s.most)-math.Log2(s.least))/14)
	}
	return math.Log2(v)
}

// unitInTicks reports whether each tick has the unit. If not, the axis's label has.
func (s *scale) unitInTicks() bool {
	return slices.Contains([]exhibit.Unit{exhibit.Count, exhibit.Bytes, exhibit.Microseconds, exhibit.Seconds, exhibit.Times}, s.Unit)
}

func (s *scale) format(v float64) string {
	const digits = 7
	if s.Unit == exhibit.Seconds && !s.Log && s.most >= 1 {
		return exhibit.Count.Format(v, digits) + " s"
	}
	if s.unitInTicks() {
		return s.Unit.Format(v, digits)
	}
	return exhibit.Count.Format(v, digits)
}

const (
	// labelRoom is what the label of an axis takes.
	labelRoom vg.Length = 20
	// A name on a tick is abridged to nameLength characters if it can be, and cut to nameWidth.
	nameLength           = 24
	nameWidth  vg.Length = 135
)

// layOut chooses the densest ticks whose labels stay apart along an axis of the given length.
func (s *scale) layOut(length vg.Length, horizontal bool) {
	style := labelStyle(draw.XCenter)
	s.label = s.Label
	if !s.unitInTicks() {
		s.label = strings.TrimSpace(s.label + " (" + string(s.Unit) + ")")
	}
	s.label = fit(style, s.label, length+labelRoom)
	across := func(t plot.Tick) vg.Length { return tickStyle().Width(t.Label) + 7 }
	along := func(plot.Tick) vg.Length { return 21 }
	// Names stand close only if that lets all of them show.
	if len(s.Names) > 0 && vg.Length(s.to-s.from)*13 <= length {
		along = func(plot.Tick) vg.Length { return 13 }
	}
	s.ticks = s.densest(length, along)
	if !horizontal {
		return
	}
	level := s.densest(length, across)
	// Names that are not numbers cannot be told from their neighbours, so more of them are worth the turning.
	s.upright = len(s.Names) > 0 && len(level) < len(s.ticks) && widest(s.ticks) > 30
	if !s.upright {
		s.ticks = level
	}
}

func widest(ticks []plot.Tick) (width vg.Length) {
	for _, t := range ticks {
		width = max(width, tickStyle().Width(t.Label))
	}
	return width
}

// depth is about the room that a horizontal axis takes under its plot.
func (s *scale) depth() vg.Length {
	if s.upright {
		return labelRoom + widest(s.ticks) + 6
	}
	return labelRoom + lineHeight + 2
}

func (s *scale) densest(length vg.Length, room func(plot.Tick) vg.Length) (ticks []plot.Tick) {
	crowded := func(a, b plot.Tick) bool {
		return vg.Length((b.Value-a.Value)/(s.to-s.from))*length < (room(a)+room(b))/2
	}
	for _, values := range s.ladders() {
		ticks = ticks[:0]
		for _, v := range values {
			if at := s.position(v); at >= s.from && at <= s.to {
				ticks = append(ticks, plot.Tick{Value: at, Label: s.tickLabel(v)})
			}
		}
		apart := true
		for i := 1; i < len(ticks); i++ {
			apart = apart && !crowded(ticks[i-1], ticks[i])
		}
		if apart {
			break
		}
	}
	if s.hasZero {
		zero := plot.Tick{Value: s.position(0), Label: s.format(0)}
		ticks = slices.DeleteFunc(ticks, func(t plot.Tick) bool { return t.Value < s.position(s.least) || crowded(zero, t) })
		ticks = slices.Insert(ticks, 0, zero)
	}
	return ticks
}

func (s *scale) tickLabel(v float64) string {
	if len(s.Names) > 0 {
		return fit(tickStyle(), s.Name(int(v)), nameWidth)
	}
	return s.format(v)
}

func (s *scale) configure(a *plot.Axis) {
	a.Min, a.Max, a.Padding = s.from, s.to, 0
	a.Color, a.Tick.Color, a.Tick.Length = grey, grey, 4
	a.Label.Text, a.Label.Padding = s.label, 6
	a.Label.TextStyle.Font, a.Label.TextStyle.Color = labelStyle(draw.XLeft).Font, ink
	a.Tick.Label.Font, a.Tick.Label.Color = tickStyle().Font, ink
	a.Tick.Marker = plot.ConstantTicks(s.ticks)
	if s.upright {
		a.Tick.Label.Rotation, a.Tick.Label.XAlign, a.Tick.Label.YAlign = math.Pi/2, draw.XRight, draw.YCenter
	}
}

// grid draws a faint line at every tick.
func grid(x, y *scale) layer {
	return func(c draw.Canvas, at func(x, y float64) vg.Point) {
		style := draw.LineStyle{Color: faint, Width: 0.5}
		for _, t := range x.ticks {
			c.StrokeLines(style, []vg.Point{at(t.Value, y.from), at(t.Value, y.to)})
		}
		for _, t := range y.ticks {
			c.StrokeLines(style, []vg.Point{at(x.from, t.Value), at(x.to, t.Value)})
		}
	}
}
