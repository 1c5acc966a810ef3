package reports

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/osubench/analysis"
)

const (
	// maxSeats is the most that are drawn of one host.
	maxSeats = 512
	// gutter is the width of the labels to the left of the seats.
	gutter = len("socket 10  ranks")
	legend = "Key: !0,7! doubled, by ranks 0 and 7; a dot is idle; 6x is open to six ranks."
)

// A painter returns text in a style.
type painter func(s style, text string) string

func unpainted(_ style, text string) string { return text }

// A drawing is a host. The title may hold the user's text, and the lines do not.
type drawing struct {
	title string
	lines []string
}

// drawings returns the layouts of r, and a note on those left out.
func drawings(r *analysis.Report, paint painter) (drawn []drawing, note string) {
	for _, l := range r.Layouts {
		if l.Sockets != nil {
			drawn = append(drawn, drawing{l.Title(), layoutLines(l, paint)})
		}
	}
	return drawn, analysis.NotDrawn(r.Layouts)
}

// layoutLines draws each socket as rows of seats, under the number of their first CPU.
func layoutLines(l analysis.Layout, paint painter) []string {
	width, widest := 0, 0
	for _, socket := range l.Sockets {
		widest = max(widest, len(socket))
		for _, seat := range socket {
			_, text := seatText(seat)
			width = max(width, len(text)+1, len(firstCPU(seat))+1)
		}
	}
	perRow := evenRow(widest, (terminalWidth-gutter)/width)
	var lines []string
	room := maxSeats
	for number, socket := range l.Sockets {
		label := ""
		if len(l.Sockets) > 1 {
			label = "socket " + strconv.Itoa(number)
		}
		for row := range slices.Chunk(socket, perRow) {
			if room -= len(row); room < 0 {
				return append(lines, "... and more")
			}
			cpus, ranks := fmt.Sprintf("%-*s%5s", gutter-5, label, "CPU"), fmt.Sprintf("%*s", gutter, "ranks")
			for _, seat := range row {
				s, text := seatText(seat)
				cpus += fmt.Sprintf("%*s", width, firstCPU(seat))
				ranks += strings.Repeat(" ", width-len(text)) + paint(s, text)
			}
			lines, label = append(lines, cpus, ranks), ""
		}
	}
	return lines
}

// evenRow returns a length of at most limit that divides seats into rows as alike as can be.
func evenRow(seats, limit int) int {
	rows := (seats + limit - 1) / limit
	// A few more rows are worth it if all are then full.
	for more := rows; more < 2*rows; more++ {
		if seats%more == 0 {
			return seats / more
		}
	}
	return (seats + rows - 1) / rows
}

func firstCPU(seat analysis.Seat) string { return strconv.Itoa(seat.Tile().CPU) }

func seatText(seat analysis.Seat) (style, string) {
	switch tile := seat.Tile(); {
	case tile.Ranks == "":
		return yellow, "."
	case tile.Doubled:
		return red, "!" + tile.Ranks + "!"
	default:
		return green, tile.Ranks
	}
}
