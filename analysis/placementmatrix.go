package analysis

import (
	"fmt"
	"math"
	"slices"

	"example.com/osubench/analysis/exhibit"
	"example.com/osubench/benchmarks/result"
	"example.com/osubench/internal/words"
)

func showPlacements(p *Pass) (exhibits []exhibit.Exhibit) {
	for _, e := range experimentsOf(p) {
		exhibits = append(exhibits, e.matrix())
	}
	return exhibits
}

// matrix has a row for each placement, and a column for each way of running on it.
func (e experiment) matrix() *exhibit.Matrix {
	m := &exhibit.Matrix{
		Heading: exhibit.Heading{
			Title: fmt.Sprintf("Communication time of %s by placement", words.Count(e.ranks, "rank")),
			Caption: "Each cell is the median over launches. It is flagged if it is slower, beyond the noise, " +
				"than the same placement with shared memory on and without checkpointing.",
		},
		Rows: exhibit.Axis{Label: "Placement"}, Value: exhibit.Axis{Label: "Communication time", Unit: exhibit.Seconds, Log: true},
		Flag: "slower beyond the noise",
	}
	for _, v := range e.variants {
		if !slices.Contains(m.Rows.Names, v.Where()) {
			m.Rows.Names = append(m.Rows.Names, v.Where())
		}
		if !slices.Contains(m.Columns.Names, modeName(v)) {
			m.Columns.Names = append(m.Columns.Names, modeName(v))
		}
	}
	for range m.Rows.Names {
		m.Cells = append(m.Cells, slices.Repeat([]float64{math.NaN()}, len(m.Columns.Names)))
	}
	for _, v := range e.variants {
		i, j := slices.Index(m.Rows.Names, v.Where()), slices.Index(m.Columns.Names, modeName(v))
		m.Cells[i][j] = medianPoint(0, e.communication[v]).Y
		if ratio, _, ok := e.cost(v, result.Variant{Nodes: v.Nodes, Emulated: v.Emulated}); ok && ratio.Low > leastVariantCost {
			m.Flagged = append(m.Flagged, [2]int{i, j})
		}
	}
	return m
}

func modeName(v result.Variant) string {
	name := "no checkpointing"
	if v.Checkpointing {
		name = "checkpointing"
	}
	if v.SharedMemoryOff {
		name += ", shm off"
	}
	return name
}
