package importer

import (
	"strings"

	"example.com/osubench/benchmarks/result"
)

// readTables is [readCurves], and gives the rows of a flood the counts that they start with.
func readTables(t text) ([]*result.Run, error) {
	runs, err := readCurves(t)
	rows := map[int]*result.Point{}
	for _, run := range runs {
		if series := &run.Launches[0].Series[0]; series.Benchmark == result.Flood {
			for i := range series.Points {
				rows[series.Points[i].Origin.Line] = &series.Points[i]
			}
		}
	}
	if len(rows) == 0 {
		return runs, err
	}
	for l := range t.lines() {
		if row := rows[l.number]; row != nil {
			if cells := parseCells(strings.TrimFunc(l.body(), isFiller)); len(cells) > 1 {
				row.Figures = map[string]float64{result.FloodMessages: cells[0].number, result.FloodSeconds: cells[1].number}
			}
		}
	}
	return runs, err
}
