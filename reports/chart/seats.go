package chart

import (
	"fmt"
	"image"
	"image/color"
	"strconv"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"example.com/osubench/analysis/exhibit"
)

const (
	maxTiles, tilesInRow           = 512, 16
	tileHeight           vg.Length = 34
)

// A tileLook differs from the others in lightness as well as in hue.
type tileLook struct {
	name       string
	fill, text color.NRGBA
}

var (
	inUse   = tileLook{"in use", blend(colours[4], white, 0.55), ink}
	doubled = tileLook{"doubled: ranks or threads take turns", alarm, white}
	idle    = tileLook{"idle", white, grey}
)

func (l tileLook) box(c draw.Canvas, a, b vg.Point) {
	fillBox(c, l.fill, a, b)
	if l == idle {
		c.StrokeLines(draw.LineStyle{Color: grey, Width: 0.5}, corners(a, b))
	}
}

func drawSeats(s *exhibit.Seats) image.Image {
	var keys legend
	for _, look := range []tileLook{inUse, doubled, idle} {
		half := vg.Point{X: 8, Y: 5}
		keys.add(look.name, func(c draw.Canvas, centre vg.Point) { look.box(c, centre.Sub(half), centre.Add(half)) })
	}
	var heading vg.Length = 2
	if len(s.Sockets) > 1 {
		heading = lineHeight + 4
	}
	var sockets [][]exhibit.Tile
	var height vg.Length
	room, columns := maxTiles, 1
	for _, tiles := range s.Sockets {
		if room > 0 {
			shown := tiles[:min(len(tiles), room)]
			sockets, columns = append(sockets, shown), max(columns, min(len(shown), tilesInRow))
			height += heading + tileHeight*vg.Length((len(shown)+tilesInRow-1)/tilesInRow)
		}
		room -= len(tiles)
	}
	keys.addMore(-room, "not drawn")
	page := newPage(s.Title, keys.height()+height)
	keys.draw(page)
	width := min(innerWidth/vg.Length(columns), 76)
	for number, tiles := range sockets {
		c := page.take(heading)
		if len(s.Sockets) > 1 {
			write(c, labelStyle(draw.XLeft), vg.Point{X: c.Min.X, Y: c.Center().Y}, fmt.Sprint("Socket ", number))
		}
		for i, tile := range tiles {
			if i%tilesInRow == 0 {
				c = page.take(tileHeight)
			}
			left := c.Min.X + width*vg.Length(i%tilesInRow)
			drawTile(c, tile, onPixel(vg.Point{X: left, Y: c.Min.Y + 2}), onPixel(vg.Point{X: left + width - 2, Y: c.Max.Y}))
		}
	}
	return page.image
}

func drawTile(c draw.Canvas, tile exhibit.Tile, a, b vg.Point) {
	look := inUse
	if tile.Doubled {
		look = doubled
	} else if tile.Ranks == "" {
		look = idle
	}
	look.box(c, a, b)
	cpu, small, large := strconv.Itoa(tile.CPU), textStyle(9, draw.XLeft), bold(textStyle(12, draw.XCenter))
	if b.X-a.X > 50 {
		cpu = "CPU " + cpu
	}
	small.Color, large.Color = look.text, look.text
	write(c, small, vg.Point{X: a.X + 3, Y: b.Y - 7}, cpu)
	write(c, shrink(large, tile.Ranks, b.X-a.X-3), vg.Point{X: (a.X + b.X) / 2, Y: a.Y + 10}, tile.Ranks)
}
