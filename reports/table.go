package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/pkg/twwidth"
	"github.com/olekukonko/tablewriter/tw"

	"example.com/osubench/analysis/exhibit"
	"example.com/osubench/internal/words"
)

const (
	// terminalRows is the most rows of a table on the terminal, and cellLines the most lines of a cell.
	terminalRows, cellLines = 100, 12
	// narrowest is the least width to which a column is squeezed. Those that do not fit then are left out.
	narrowest = 6
)

// cells returns a table's header and at most so many rows, each with a cell for every column.
func cells(t *exhibit.Table, rows int) [][]string {
	all := make([][]string, 1+min(len(t.Rows), rows))
	for i := range all {
		all[i] = make([]string, len(t.Columns))
		if i > 0 {
			copy(all[i], t.Rows[i-1])
		}
	}
	for j, column := range t.Columns {
		all[0][j] = column.Name
	}
	return all
}

func leftOut(n int, noun string) string {
	return fmt.Sprintf("Left out for length: %s.", words.Count(n, "more "+noun))
}

// table writes source within the terminal's width, wrapping the cells of its widest columns.
func (t *terminal) table(source *exhibit.Table) error {
	rows := cells(source, terminalRows)
	for _, row := range rows {
		for j := range row {
			row[j] = Plain(row[j])
		}
	}
	widths := columnWidths(rows)
	alignments := make([]tw.Align, len(widths))
	for j := range alignments {
		if alignments[j] = tw.AlignLeft; source.Columns[j].Numeric {
			alignments[j] = tw.AlignRight
		}
	}
	for i, row := range rows {
		rows[i] = row[:len(widths)]
		for j, width := range widths {
			rows[i][j] = wrapCell(row[j], width)
		}
	}
	aligned := tw.CellAlignment{PerColumn: alignments}
	table := tablewriter.NewTable(t,
		tablewriter.WithSymbols(tw.NewSymbols(tw.StyleASCII)),
		tablewriter.WithHeaderAutoFormat(tw.Off),
		tablewriter.WithHeaderAlignmentConfig(aligned), tablewriter.WithRowAlignmentConfig(aligned),
		tablewriter.WithHeaderAutoWrap(tw.WrapNone), tablewriter.WithRowAutoWrap(tw.WrapNone))
	table.Header(rows[0])
	if err := table.Bulk(rows[1:]); err != nil {
		return err
	}
	if err := table.Render(); err != nil {
		return err
	}
	if n := len(source.Rows) - terminalRows; n > 0 {
		t.paragraph("", leftOut(n, "row"))
	}
	if n := len(source.Columns) - len(widths); n > 0 {
		t.paragraph("", leftOut(n, "column"))
	}
	return nil
}

// columnWidths shares out the terminal's width among as many columns as fit.
func columnWidths(rows [][]string) []int {
	const border = len(" | ")
	var widths, longestWords []int
	room, least := terminalWidth-1, 0
	for j := range rows[0] {
		width, longest := 1, 1
		for _, row := range rows {
			width = max(width, min(twwidth.Width(row[j]), terminalWidth))
			for word := range strings.FieldsSeq(row[j]) {
				longest = max(longest, min(twwidth.Width(word), nameWidth))
			}
		}
		if least += min(width, narrowest) + border; least >= terminalWidth {
			break
		}
		widths, longestWords, room = append(widths, width), append(longestWords, longest), room-width-border
	}
	for ; room < 0; room++ {
		// The widest column gives way that can without breaking a word, or else the widest of all.
		giving := -1
		for j, width := range widths {
			if width > longestWords[j] && (giving < 0 || width > widths[giving]) {
				giving = j
			}
		}
		if giving < 0 {
			giving = slices.Index(widths, slices.Max(widths))
		}
		widths[giving]--
	}
	return widths
}

func wrapCell(text string, width int) string {
	lines := wrap(text, width)
	if len(lines) > cellLines {
		lines = append(lines[:cellLines-1], "...")
	}
	return strings.Join(lines, "\n")
}
