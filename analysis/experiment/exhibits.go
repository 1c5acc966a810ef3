package experiment

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"example.com/osubench/analysis"
	"example.com/osubench/analysis/exhibit"
	"example.com/osubench/analysis/reading"
	"example.com/osubench/internal/words"
)

func (s *study) exhibits() []exhibit.Exhibit {
	if len(s.suspects) == 0 {
		return nil
	}
	summary := &exhibit.Table{
		Heading: exhibit.Heading{Title: "Experiments"},
		Columns: []exhibit.Column{{Name: "Suspect"}, {Name: "Remedy"}, {Name: "Outcome"}, {Name: "Speedup"}, {Name: "Measure"}, {Name: "Pairs", Numeric: true}},
	}
	var names []string
	var tables []comparison
	add := func(finding, remedy string, outcome analysis.Outcome, c comparison) {
		m := c.measurement()
		summary.Rows = append(summary.Rows, []string{finding, remedy, string(outcome), speedup(m), string(m.Measure), strconv.Itoa(m.Pairs)})
		if m.Measure == analysis.TableRows && m.Speedup != nil {
			names, tables = append(names, remedy), append(tables, c)
		}
	}
	for _, x := range s.suspects {
		add(x.Finding, x.Remedy, x.Outcome, x.pairs)
	}
	if len(s.together) > 0 {
		add("all faults", "together", "", s.together)
	}
	if len(tables) == 0 {
		return []exhibit.Exhibit{summary}
	}
	return append([]exhibit.Exhibit{summary}, bySize(names, tables)...)
}

// byRow returns a sample for each row that two pairs or more have. A row that a run repeats counts by its first showing.
func (c comparison) byRow() map[reading.Row]sample {
	samples := map[reading.Row]sample{}
	for _, p := range c {
		for _, row := range p.commonRows() {
			samples[row] = sample{logs: append(samples[row].logs, p.logSpeedup(row))}
		}
	}
	maps.DeleteFunc(samples, func(row reading.Row, s sample) bool { return row.Repeat > 0 || len(s.logs) < 2 })
	return samples
}

// bySize shows the speedup of each row, as a table and as a picture.
func bySize(names []string, comparisons []comparison) []exhibit.Exhibit {
	const title = "Speedup by message size"
	table := &exhibit.Table{Heading: exhibit.Heading{Title: title}, Columns: []exhibit.Column{{Name: "Benchmark"}, {Name: "Size", Numeric: true}}}
	panel := exhibit.Panel{Y: exhibit.Axis{Label: "Speedup", Unit: exhibit.Times, Log: true}, Levels: []exhibit.Mark{{At: 1, Label: "no change"}}}
	cells := map[reading.Row][]string{}
	for i, c := range comparisons {
		table.Columns = append(table.Columns, exhibit.Column{Name: names[i], Numeric: true})
		samples := c.byRow()
		for _, row := range slices.SortedFunc(maps.Keys(samples), compareRows) {
			ratio := samples[row].interval(reportedTail)
			if cells[row] == nil {
				cells[row] = append([]string{row.Table.String(), words.Bytes(row.Bytes)}, make([]string, len(names))...)
			}
			cells[row][2+i] = fmt.Sprintf("%sx (%s-%s)", figure(ratio.Estimate), figure(ratio.Low), figure(ratio.High))
			name := fmt.Sprintf("%s, %s", names[i], row.Table)
			if len(panel.Series) == 0 || panel.Series[len(panel.Series)-1].Name != name {
				panel.Series = append(panel.Series, exhibit.Series{Name: name})
			}
			series := &panel.Series[len(panel.Series)-1]
			series.Points = append(series.Points, exhibit.Point{X: float64(row.Bytes), Y: ratio.Estimate, Low: ratio.Low, High: ratio.High})
		}
	}
	for _, row := range slices.SortedFunc(maps.Keys(cells), compareRows) {
		table.Rows = append(table.Rows, cells[row])
	}
	table.Caption = "With 95% intervals. Sizes that the slow runs did not reach are left out."
	return []exhibit.Exhibit{table, &exhibit.Lines{
		Heading: table.Heading, X: exhibit.Axis{Label: "Message size", Unit: exhibit.Bytes, Log: true}, Panels: []exhibit.Panel{panel},
	}}
}

func compareRows(a, b reading.Row) int {
	return cmp.Or(cmp.Compare(a.Benchmark, b.Benchmark), cmp.Compare(a.Unit, b.Unit), a.Bytes-b.Bytes)
}
