package reports

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/olekukonko/tablewriter/pkg/twwidth"
	"pgregory.net/rapid"

	"example.com/osubench/analysis"
	"example.com/osubench/analysis/exhibit"
)

func TestExhibitsFitTheTerminal(t *testing.T) {
	for seed := range 100 {
		r, wide := reportSaying(markup.Example(seed)), &exhibit.Table{Rows: [][]string{nil}}
		for _, text := range rapid.SliceOfN(markup, 1, 20).Example(seed) {
			wide.Columns, wide.Rows[0] = append(wide.Columns, exhibit.Column{Name: text}), append(wide.Rows[0], text)
		}
		r.Exhibits = append(r.Exhibits, wide)
		var out strings.Builder
		if err := Terminal(&out, r, false); err != nil {
			t.Fatal(err)
		}
		for line := range strings.SplitSeq(out.String(), "\n") {
			if twwidth.Width(line) > terminalWidth || strings.Contains(line, "\x1b") {
				t.Fatalf("too wide, or not plain: %q", line)
			}
		}
	}
}

func TestLargeMatrixShowsItsWorstCellWithoutColour(t *testing.T) {
	m := &exhibit.Matrix{Value: exhibit.Axis{Unit: exhibit.Microseconds}, Flagged: [][2]int{{1023, 5}}}
	for i := range 1024 {
		m.Cells, m.Rows.Names = append(m.Cells, slices.Repeat([]float64{2}, 1024)), append(m.Rows.Names, fmt.Sprint("cn", i))
	}
	m.Cells[33][40] = 50
	var out strings.Builder
	if err := Terminal(&out, &analysis.Report{Exhibits: []exhibit.Exhibit{m}}, false); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"cn32  | . # . ", "cn992 | ! . ", "from 2 us to 50 us", "(cn1023, 5)"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%q is missing from:\n%s", want, &out)
		}
	}
}
