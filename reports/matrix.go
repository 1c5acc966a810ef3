package reports

import (
	"fmt"
	"math"
	"strings"

	"github.com/olekukonko/tablewriter/pkg/twwidth"

	"example.com/osubench/analysis/exhibit"
)

const (
	// A matrix of up to so many rows and columns is written as numbers.
	numberRows, numberColumns = 32, 8
	// gridSide is the most cells a side of a shaded grid has.
	gridSide = 32
	// shades run from the best to the worst.
	shades    = ".:+*#"
	nameWidth = 24
)

// asTable returns the numbers of a small matrix, or nil.
func asTable(m *exhibit.Matrix) *exhibit.Table {
	rows, columns := m.Size()
	if rows > numberRows || columns > numberColumns {
		return nil
	}
	t := &exhibit.Table{Heading: m.Heading, Columns: []exhibit.Column{{Name: m.Rows.Label}}}
	// The names of the columns share the terminal's width.
	across, down := m.Columns.Abridged(terminalWidth/(columns+1)-len(" | ")), m.Rows.Abridged(nameWidth)
	for j := range columns {
		t.Columns = append(t.Columns, exhibit.Column{Name: across.Name(j), Numeric: true})
	}
	unit := m.Value.Unit
	if unit.IsRate() {
		unit, t.Caption = exhibit.Count, t.Caption+" Figures are in "+string(unit)+"."
	}
	for i, row := range m.Pool(numberRows).Cells {
		cells := []string{down.Name(i)}
		for _, cell := range row {
			text := "-"
			if !math.IsNaN(cell.Value) {
				text = unit.Format(cell.Value, 3)
			}
			if cell.Flagged {
				text = "! " + text
			}
			cells = append(cells, text)
		}
		t.Rows = append(t.Rows, cells)
	}
	if len(m.Flagged) > 0 {
		t.Caption += " ! marks a flagged cell."
	}
	return t
}

// shadedGrid draws a matrix with a character for a cell. Its lines are safe to show, and its key is not.
func shadedGrid(m *exhibit.Matrix, paint painter) (lines []string, key string) {
	g, rows := m.Pool(gridSide), m.Rows.Abridged(nameWidth)
	names, width := make([]string, len(g.Cells)), 0
	for i := range names {
		names[i] = shorten(Plain(rows.Name(i*g.Block)), nameWidth)
		width = max(width, twwidth.Width(names[i]))
	}
	for i, row := range g.Cells {
		line := names[i] + strings.Repeat(" ", width-twwidth.Width(names[i])) + " |"
		for _, cell := range row {
			switch {
			case cell.Flagged:
				line += " " + paint(red, "!")
			case math.IsNaN(cell.Value):
				line += "  "
			default:
				line += " " + string(shades[min(int(g.Badness(cell.Value)*float64(len(shades))), len(shades)-1)])
			}
		}
		lines = append(lines, line+" |")
	}
	_, columns := m.Size()
	key = fmt.Sprintf("Key: the shades %s run from %s to %s, and the columns from %s to %s. %s", shades,
		m.Value.Unit.Format(g.Best, 3), m.Value.Unit.Format(g.Worst, 3), m.Columns.Name(0), m.Columns.Name(columns-1), g.Note())
	if len(m.Flagged) > 0 {
		key += " Flagged with ! by row and column: " + m.FirstFlagged() + "."
	}
	return lines, key
}

// shorten cuts the middle out of a text that is wider than width, since names differ at either end.
func shorten(text string, width int) string {
	if twwidth.Width(text) <= width {
		return text
	}
	runes := []rune(text)
	for keep := min(width-2, len(runes)); ; keep-- {
		if cut := string(runes[:keep/2]) + ".." + string(runes[len(runes)-(keep+1)/2:]); keep <= 0 || twwidth.Width(cut) <= width {
			return cut
		}
	}
}
