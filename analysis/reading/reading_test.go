package reading

import (
	"slices"
	"testing"

	"example.com/osubench/benchmarks/result"
)

func TestRowsLineUpAcrossSources(t *testing.T) {
	points := []result.Point{{Bytes: 0, Value: 0}, {Bytes: 8, Value: 200}, {Bytes: 8, Value: 400}}
	launch := func(p result.Params) *result.Launch {
		return &result.Launch{Series: []result.Series{{Benchmark: "bw", Unit: result.MegabytesPerSecond, Params: p, Points: points}}}
	}
	printed, recorded := Of(launch(result.Params{})), Of(launch(result.Params{Datatype: "MPI_CHAR", Buffers: "go", Window: 64}))
	if len(printed) != 2 || !slices.Equal(printed, recorded) {
		t.Fatalf("printed %v, recorded %v; want the same two rows", printed, recorded)
	}
	if printed[0].Row == printed[1].Row || printed[0].Cost() <= printed[1].Cost() {
		t.Errorf("%v: want two distinct rows, the lower bandwidth the costlier", printed)
	}
	if other := Of(launch(result.Params{Window: 8})); other[0].Row.String() != "bw (window 8) at 8 B" {
		t.Errorf("another window gave the row %v", other[0].Row)
	}
}

func TestStates(t *testing.T) {
	const near, far = State(0.036), State(0.18)
	for name, c := range map[string]struct {
		handOffs []float64
		want     []State
	}{
		"none recorded": {[]float64{0, 0}, []State{Unrecorded, Unrecorded}},
		"scatter":       {[]float64{0.15, 0.18, 0.22}, []State{far, far, far}},
		"a flip":        {[]float64{0.036, 0.036, 0.18, 0.18}, []State{near, near, Changing, far}},
		"no bridge":     {[]float64{0.036, 0.036, 0.05, 0.08, 0.125, 0.18, 0.18, 0.18}, []State{near, near, near, Changing, Changing, far, far, far}},
	} {
		var series result.Series
		for _, handOff := range c.handOffs {
			series.Points = append(series.Points, result.Point{Value: 1, HandOffMicroseconds: handOff})
		}
		readings := Of(&result.Launch{Series: []result.Series{series}})
		states := StatesOf(readings)
		for i, r := range readings {
			if got := states.Of(r); got != c.want[i] {
				t.Errorf("%s: row %d is in state %v, want %v", name, i, got, c.want[i])
			}
		}
	}
}
