// Package reading lines up the rows of different launches, so that like is compared with like.
package reading

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"example.com/osubench/benchmarks/result"
	"example.com/osubench/internal/words"
)

// A Table names one benchmark with the settings that its figures depend on.
type Table struct {
	Benchmark string
	Unit      result.Unit
	// Settings is empty where all are at their defaults.
	Settings string
}

func (t Table) String() string {
	name := cmp.Or(t.Benchmark, "table")
	if t.Settings == "" {
		return name
	}
	return name + " (" + t.Settings + ")"
}

// A Row names the same line of a table in any launch.
type Row struct {
	Table
	Bytes int
	// Repeat counts the earlier lines of that table with the same size.
	Repeat int
}

func (r Row) String() string { return r.Table.String() + " at " + words.Bytes(r.Bytes) }

// A Reading is what one launch measured for a row.
type Reading struct {
	Row   Row
	Point *result.Point
	// handOffBefore was measured just ahead of the row, as the point's own was just after it. The first row has none.
	handOffBefore float64
}

// Cost is positive and rises as the row gets worse: a time, or the inverse of a rate.
func (r Reading) Cost() float64 {
	if r.Row.Unit == result.Microseconds {
		return r.Point.Value
	}
	return 1 / r.Point.Value
}

// Of returns the rows of a launch in their order, but for those that hold no figure, such as a bandwidth of 0.00.
func Of(launch *result.Launch) (readings []Reading) {
	handOff := 0.0
	for i := range launch.Series {
		series, repeats := &launch.Series[i], map[int]int{}
		table := Table{series.Benchmark, series.Unit, settings(series, launch.Variant)}
		for j := range series.Points {
			point := &series.Points[j]
			if point.Value > 0 && !math.IsInf(point.Value, 0) {
				readings = append(readings, Reading{Row{table, point.Bytes, repeats[point.Bytes]}, point, handOff})
			}
			repeats[point.Bytes]++
			handOff = point.HandOffMicroseconds
		}
	}
	return readings
}

// settings leaves out OSU's defaults, so that a result file lines up with a printed table.
func settings(s *result.Series, variant *result.Variant) string {
	const osuWindow = 64
	var all []string
	add := func(holds bool, text string) {
		if holds {
			all = append(all, text)
		}
	}
	p := s.Params
	add(s.Ranks > 2, words.Count(s.Ranks, "rank"))
	add(p.Datatype != "" && p.Datatype != "MPI_CHAR", p.Datatype)
	add(p.Buffers != "" && p.Buffers != "go", p.Buffers+" buffers")
	add(p.Touch, "touched")
	add(p.Window > 0 && p.Window != osuWindow, fmt.Sprint("window ", p.Window))
	add(p.Pairs > 1, words.Count(p.Pairs, "pair"))
	add(p.InPlace, "in place")
	for _, name := range slices.Sorted(maps.Keys(p.Options)) {
		add(true, name+"="+p.Options[name])
	}
	if variant != nil {
		add(true, variant.Where())
		add(variant.Checkpointing, "checkpointing")
		add(variant.SharedMemoryOff, "shared memory off")
	}
	return strings.Join(all, ", ")
}
