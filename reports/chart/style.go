package chart

import (
	"fmt"
	"image/color"
	"math"
	"strings"
	"unicode"

	imagefont "golang.org/x/image/font"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

func rgb(hex uint32) color.NRGBA {
	return color.NRGBA{R: uint8(hex >> 16), G: uint8(hex >> 8), B: uint8(hex), A: 255}
}

var (
	ink, grey, faint, white = rgb(0x1f2328), rgb(0x656d76), rgb(0xe6e8eb), rgb(0xffffff)
	// The colours are Okabe and Ito's. Their vermilion is kept for what is flagged.
	alarm   = rgb(0xd55e00)
	colours = []color.NRGBA{rgb(0x0072b2), rgb(0xe69f00), rgb(0x009e73), rgb(0xcc79a7), rgb(0x56b4e9), rgb(0x000000)}
	// There is one shape fewer than colours, so that pairs repeat only after 30 series.
	shapes  = []draw.GlyphDrawer{draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}, polygon{4, 0}, polygon{3, math.Pi}}
	viridis = []uint32{0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725}
)

// shade returns the colour of a fraction of the viridis scale.
func shade(fraction float64) color.NRGBA {
	at := fraction * float64(len(viridis)-1)
	i := min(int(at), len(viridis)-2)
	return blend(rgb(viridis[i]), rgb(viridis[i+1]), at-float64(i))
}

func blend(a, b color.NRGBA, towardsB float64) color.NRGBA {
	mix := func(a, b uint8) uint8 { return uint8(float64(a) + towardsB*(float64(b)-float64(a))) }
	return color.NRGBA{R: mix(a.R, b.R), G: mix(a.G, b.G), B: mix(a.B, b.B), A: 255}
}

// A polygon is a filled regular glyph, turned from having a corner at the top.
type polygon struct {
	sides int
	turn  float64
}

func (p polygon) DrawGlyph(c *draw.Canvas, style draw.GlyphStyle, centre vg.Point) {
	points := make([]vg.Point, p.sides)
	for i := range points {
		sin, cos := math.Sincos(p.turn + 2*math.Pi*float64(i)/float64(p.sides))
		points[i] = centre.Add(vg.Point{X: vg.Length(sin), Y: vg.Length(cos)}.Scale(1.3 * style.Radius))
	}
	c.FillPolygon(style.Color, points)
}

// ring marks a flagged point.
func ring(c draw.Canvas, centre vg.Point) {
	const radius = 6
	var path vg.Path
	path.Move(vg.Point{X: centre.X + radius, Y: centre.Y})
	path.Arc(centre, radius, 0, 2*math.Pi)
	path.Close()
	c.SetLineStyle(draw.LineStyle{Color: alarm, Width: 1.6})
	c.Stroke(path)
}

func textStyle(size vg.Length, x text.XAlignment) text.Style {
	return text.Style{
		Color: ink, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size},
		XAlign: x, YAlign: draw.YCenter, Handler: plot.DefaultTextHandler,
	}
}

func labelStyle(x text.XAlignment) text.Style { return textStyle(11, x) }

func tickStyle() text.Style { return textStyle(10.5, draw.XCenter) }

func bold(style text.Style) text.Style {
	style.Font.Weight = imagefont.WeightBold
	return style
}

// shrink makes the font small enough for s to have at most the given width.
func shrink(style text.Style, s string, width vg.Length) text.Style {
	if natural := style.Width(s); natural > width {
		style.Font.Size *= 0.99 * width / natural
	}
	return style
}

// fit makes s one line of at most the given width. It cuts the middle, since names
// of hosts and files differ at either end, and spells out what the font lacks.
func fit(style text.Style, s string, width vg.Length) string {
	face := font.DefaultCache.Lookup(style.Font, style.Font.Size).Face
	var b strings.Builder
	for _, r := range cutMiddle([]rune(s), int(width/2)) {
		if glyph, err := face.GlyphIndex(nil, r); err == nil && glyph != 0 && unicode.IsPrint(r) {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, `\u%04x`, r)
		}
	}
	s = b.String()
	runes := []rune(s)
	for keep := len(runes); keep > 1 && style.Width(s) > width; s = cutMiddle(runes, keep) {
		keep = min(keep-1, int(vg.Length(keep)*width/style.Width(s)))
	}
	return s
}

func cutMiddle(runes []rune, keep int) string {
	if len(runes) <= keep {
		return string(runes)
	}
	return string(runes[:keep/2]) + "…" + string(runes[len(runes)-(keep+1)/2:])
}
