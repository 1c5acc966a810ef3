package importer

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"example.com/osubench/benchmarks/result"
)

// heading matches the name of one column of OSU, the Intel MPI Benchmarks or osubench.
var heading = regexp.MustCompile(`(?i)(?:size|bytes|sent|grid|group|repetitions|iterations|validation|defects|` +
	`messages/s|msg/sec|mb/s|mbytes/sec)\b|[a-z][\w .-]{0,30}[(\[](?:us|usec|s|mb/s|mb/sec|%)[)\]]`)

// columns are the headings of a table, in lower case.
type columns []string

// parseHeadings returns the headings of a line that holds nothing else.
func parseHeadings(line string) columns {
	if strings.TrimFunc(heading.ReplaceAllLiteralString(line, ""), isFiller) != "" {
		return nil
	}
	return heading.FindAllString(strings.ToLower(line), -1)
}

// isSeparator allows for tables that went through Markdown or a spreadsheet.
func isSeparator(r rune) bool {
	return unicode.IsSpace(r) || r == '|' || r == ';' || r == '"' || r == 0
}

func isFiller(r rune) bool { return isSeparator(r) || strings.ContainsRune(`#\,*`, r) }

// find returns the first column that ends in the earliest of suffixes, or -1.
func (c columns) find(suffixes ...string) int {
	for _, suffix := range suffixes {
		if i := slices.IndexFunc(c, func(name string) bool { return strings.HasSuffix(name, suffix) }); i >= 0 {
			return i
		}
	}
	return -1
}

// key returns the column that rises from row to row, or -1 for a table of one row, as a barrier's is.
func (c columns) key() int { return c.find("size", "bytes", "sent", "grid") }

// value returns the column of the main figure, or -1.
func (c columns) value() (int, result.Unit) {
	if i := c.find("t_avg[usec]", "t_pure[usec]", "[usec]", "(us)", "(usec)"); i >= 0 {
		return i, result.Microseconds
	}
	if i := c.find("mb/s", "(mb/s)", "(mb/sec)", "mbytes/sec"); i >= 0 {
		return i, result.MegabytesPerSecond
	}
	return c.find("messages/s"), result.MessagesPerSecond
}

// A cell is a field of a row: a number, or a verdict of validation.
type cell struct {
	number  float64
	whole   bool
	verdict string
}

// commaSeparates returns a mapping that turns the commas outside quotes into spaces.
func commaSeparates() func(rune) rune {
	quoted := false
	return func(r rune) rune {
		if quoted = quoted != (r == '"'); r == ',' && !quoted {
			return ' '
		}
		return r
	}
}

// parseCells returns nil unless every field of line is a cell.
func parseCells(line string) (cells []cell) {
	for field := range strings.FieldsFuncSeq(line, isSeparator) {
		if verdict := strings.ToLower(field); verdict == result.Pass || verdict == result.Fail {
			cells = append(cells, cell{verdict: verdict})
			continue
		}
		// These tools never group digits, so a comma is a locale's decimal mark.
		field = strings.Replace(field, ",", ".", 1)
		number, err := strconv.ParseFloat(field, 64)
		if err != nil || number < 0 {
			return nil
		}
		cells = append(cells, cell{number: number, whole: !strings.Contains(field, ".") && number < 1<<53})
	}
	return cells
}

// completes reports whether rest is the end of a row that was wrapped after start.
// The next row of a table with unfilled columns would put its size where a time belongs.
func (c columns) completes(start, rest []cell) bool {
	return len(start) > 0 && len(start)+len(rest) == len(c) && (!rest[0].whole || c[len(start)] == "iterations")
}

// point reads a row. Some releases print more fields than headings and others fewer, so only the main figure must be there.
func (c columns) point(cells []cell) (p result.Point, ok bool) {
	value, _ := c.value()
	key := c.key()
	if max(value, key) >= len(cells) || cells[value].verdict != "" || key >= 0 && !cells[key].whole {
		return p, false
	}
	if p.Value = cells[value].number; math.IsNaN(p.Value) || math.IsInf(p.Value, 0) {
		return p, false
	}
	for i, cell := range cells {
		name := ""
		if i < len(c) {
			name = c[i]
		}
		switch {
		case cell.verdict != "":
			p.Validation = cell.verdict
		case name == "size" || name == "bytes":
			p.Bytes = int(cell.number)
		case cell.whole && (name == "iterations" || name == "repetitions"):
			p.Iterations = int(cell.number)
		case name == "sent" && i+1 < len(cells): // a flood's count, and the time that it took
			p.Figures = map[string]float64{result.FloodMessages: cell.number, result.FloodSeconds: cells[i+1].number}
		case name == "defects" && cell.number > 0:
			p.Validation = result.Fail
		case name == "defects":
			p.Validation = result.Pass
		}
	}
	return p, true
}
