package chart

import (
	"fmt"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A legend has a strip of its own above what it explains, so it covers no data.
type legend struct {
	keys []key
	// end is where the next key would go: rightwards and downwards from the strip's top left.
	end vg.Point
}

type key struct {
	label  string
	sample func(c draw.Canvas, centre vg.Point)
	at     vg.Point
}

const sampleWidth = 22

// add appends a key, unless it has no label. The sample may be nil.
func (l *legend) add(label string, sample func(draw.Canvas, vg.Point)) {
	if label == "" {
		return
	}
	const gap = 16
	style := labelStyle(draw.XLeft)
	label = fit(style, label, innerWidth-sampleWidth-gap)
	width := style.Width(label)
	if sample != nil {
		width += sampleWidth + 4
	}
	if l.end.X+width > innerWidth {
		l.end = vg.Point{Y: l.end.Y + lineHeight}
	}
	l.keys = append(l.keys, key{label, sample, l.end})
	l.end.X += width + gap
}

func (l *legend) addMore(n int, what string) {
	if n > 0 {
		l.add(fmt.Sprintf("and %d more %s", n, what), nil)
	}
}

func (l *legend) height() vg.Length {
	if len(l.keys) == 0 {
		return 0
	}
	return l.end.Y + lineHeight + 6
}

func (l *legend) draw(p *page) {
	c := p.take(l.height())
	for _, k := range l.keys {
		at := vg.Point{X: c.Min.X + k.at.X, Y: c.Max.Y - k.at.Y - lineHeight/2}
		if k.sample != nil {
			k.sample(c, vg.Point{X: at.X + sampleWidth/2, Y: at.Y})
			at.X += sampleWidth + 4
		}
		write(c, labelStyle(draw.XLeft), at, k.label)
	}
}

// write centres the capitals of s on the height of at. gonum centres the line, descenders and all.
func write(c draw.Canvas, style draw.TextStyle, at vg.Point, s string) {
	at.Y += style.Font.Size * 0.2
	c.FillText(style, at, s)
}
