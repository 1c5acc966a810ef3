package importer

import (
	"fmt"
	"slices"
	"strings"

	"example.com/osubench/benchmarks/result"
)

const (
	maxCurveRows = 300_000
	// maxCurveLine is several times the widest row, that of a non-blocking collective with every option.
	maxCurveLine = 1024
	// maxCurveGap is how many foreign lines, such as other ranks' logs, may come between two of a table.
	maxCurveGap = 2000
)

// A curveReader follows the tables of one text. Numbers are a row only below a
// title or a column line, and only while their sizes rise.
type curveReader struct {
	file string
	runs []*result.Run
	rows int

	preamble preamble
	// columns is nil outside a table. header is the text that it came from, while more of that may follow.
	columns columns
	header  string
	// csv means that commas divide the columns, and so are not decimal marks.
	csv bool
	// series is nil before a table's first row. last is the latest row, and lastKey its size.
	series  *result.Series
	last    []cell
	lastKey float64
	// seen is the number of the latest line of the table, and interrupted whether prose has come since.
	seen        int
	interrupted bool
}

// readCurves reads the tables of OSU, the Intel MPI Benchmarks and osubench, each as a run.
func readCurves(t text) ([]*result.Run, error) {
	r := curveReader{file: t.name}
	for l := range t.lines() {
		if r.seen > 0 && l.number-r.seen > maxCurveGap {
			r.preamble, r.columns, r.series, r.seen = preamble{}, nil, nil, 0
		}
		if len(l.raw) > maxCurveLine || r.seen == 0 && !mayOpenTable(l) {
			continue
		}
		if r.read(l); r.rows > maxCurveRows {
			return nil, fmt.Errorf("%s:%d: more than the limit of %d benchmark rows; pass fewer tables at once", t.name, l.number, maxCurveRows)
		}
	}
	return r.runs, nil
}

// mayOpenTable is a cheap test that passes every title and column line, and few lines of a log.
func mayOpenTable(l line) bool {
	if l.mentions("Benchmarking ", "# osubench") || l.mentions("OSU ") && l.mentions(" Test") {
		return true
	}
	if !l.mentions("(us)", "[usec]", "MB/s", "Mbytes/sec", "Messages/s") {
		return false
	}
	for _, first := range []string{"Size", "bytes", "repetitions", "Grid", "Sent", "Avg Latency", "Overall"} {
		if _, rest, found := strings.Cut(l.raw, first); found {
			return !hasNumber(rest)
		}
	}
	return false
}

// hasNumber reports whether a word of s starts with a digit.
func hasNumber(s string) bool {
	for word := range strings.FieldsSeq(s) {
		if '0' <= word[0] && word[0] <= '9' {
			return true
		}
	}
	return false
}

func (r *curveReader) read(l line) {
	body := l.body()
	if r.csv && !mayOpenTable(l) {
		body = strings.Map(commaSeparates(), body)
	}
	body = strings.TrimFunc(body, isFiller)
	if strings.Trim(body, "-:| .…") == "" {
		return
	}
	if cells := parseCells(body); cells != nil {
		// A row that was commented out, or a line of window sizes.
		if !l.mentions("#") {
			r.row(cells, l.number)
		}
		return
	}
	if len(r.last) > 0 && r.series != nil && !mayOpenTable(l) && !l.mentions("Datatype", "Profile") {
		r.interrupted = true
		return
	}
	if r.head(strings.Join(strings.Fields(strings.ReplaceAll(body, `\`, "")), " "), l) {
		r.seen, r.interrupted = l.number, false
	} else {
		r.interrupted = true
	}
}

// head takes in a line that is not a row, and reports whether it belongs to a table.
func (r *curveReader) head(body string, l line) bool {
	if p, ok := parseTitle(body); ok {
		r.preamble, r.columns, r.header, r.series, r.csv = p, p.implied, "", nil, false
		return true
	}
	if r.preamble.note(body) {
		r.series = nil
		return true
	}
	switch {
	case body == "Message Rate Profile": // osu_mbw_mr -V repeats its table in other units
		r.columns, r.series = nil, nil
		return true
	case r.header != "" && l.number == r.seen+1 && len(r.header) < maxCurveLine:
		if joined := parseHeadings(r.header + " " + body); joined != nil {
			r.columns, r.header = joined, r.header+" "+body
			return true
		}
	}
	return mayOpenTable(l) && r.startColumns(body)
}

// startColumns opens a table if line names its columns.
func (r *curveReader) startColumns(line string) bool {
	c := parseHeadings(line)
	if c == nil { // it may have been wrapped inside a heading
		c = parseHeadings(line[:strings.LastIndexAny(line, ")]")+1])
	}
	value, _ := c.value()
	isBarrier := strings.Contains(r.preamble.series.Benchmark, "barrier") || slices.Contains(c, "repetitions")
	if value < 0 || c.key() < 0 && !isBarrier {
		return false
	}
	// A column line after rows starts a table of its own, which the earlier title need not describe.
	if r.series != nil && !slices.Equal(c, r.columns) {
		r.preamble = preamble{}
	}
	r.columns, r.header, r.series, r.csv = c, line, nil, strings.Contains(line, ",")
	return true
}

func (r *curveReader) row(cells []cell, number int) {
	if r.columns == nil {
		return
	}
	if r.series != nil && number == r.seen+1 && r.columns.completes(r.last, cells) {
		last := &r.series.Points[len(r.series.Points)-1]
		r.last, r.seen = append(r.last, cells...), number
		if p, ok := r.columns.point(r.last); ok {
			p.Origin = last.Origin
			*last = p
		}
		return
	}
	p, ok := r.columns.point(cells)
	if !ok {
		return
	}
	key := 0.0
	if i := r.columns.key(); i >= 0 {
		key = cells[i].number
	}
	value, _ := r.columns.value()
	rises := r.series == nil || key > r.lastKey
	// After prose, only what looks just like the next row is taken for one.
	if r.interrupted && (!rises || cells[value].whole || r.series != nil && len(cells) != len(r.last)) {
		return
	}
	if r.series == nil || !rises {
		r.startSeries()
	}
	p.Origin = result.Origin{File: r.file, Line: number}
	r.series.Points = append(r.series.Points, p)
	r.rows++
	r.last, r.lastKey, r.header, r.seen, r.interrupted = cells, key, "", number, false
}

func (r *curveReader) startSeries() {
	series := r.preamble.series
	value, unit := r.columns.value()
	series.Unit = unit
	// Collectives head their column "Avg Latency", and so do recent releases of osu_latency.
	if series.Benchmark == "" && strings.HasPrefix(r.columns[value], "latency") {
		series.Benchmark = "latency"
	}
	run := &result.Run{
		Source: result.Source{Tool: r.preamble.tool}, Placement: r.preamble.placement,
		Launches: []result.Launch{{Series: []result.Series{series}}},
	}
	r.runs, r.series = append(r.runs, run), &run.Launches[0].Series[0]
}
