package exhibit

import (
	"math"
	"slices"
	"testing"
)

func TestUnitsReadWell(t *testing.T) {
	for want, got := range map[string]string{
		"1 KiB": Bytes.Format(1024, 3), "1,000 B": Bytes.Format(1000, 3), "0 B": Bytes.Format(0, 3),
		"0.31 us": Microseconds.Format(0.31, 3), "1 ms": Microseconds.Format(999.7, 3), "250 ms": Seconds.Format(0.25, 3),
		"3,600 s": Seconds.Format(3600, 3), "12,346 MB/s": MegabytesPerSecond.Format(12345.6, 3), "-1.2x": Times.Format(-1.2, 3),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAbridgedNamesStayApart(t *testing.T) {
	long := Axis{Names: []string{"big-compute-node-09.cluster.example", "big-compute-node-10.cluster.example"}}
	if got, want := long.Abridged(12).Names, []string{"..node-09..", "..node-10.."}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := long.Abridged(40).Names; !slices.Equal(got, long.Names) {
		t.Errorf("names that fit became %q", got)
	}
}

func TestPoolingKeepsTheWorstCell(t *testing.T) {
	for unit, want := range map[Unit]float64{Microseconds: 9, MegabytesPerSecond: 2} {
		m := Matrix{Value: Axis{Unit: unit}, Cells: [][]float64{{math.NaN(), 5, 5}, {9, 2, 5}, {5, 5, 5}}, Flagged: [][2]int{{1, 0}}}
		g := m.Pool(2)
		if got := g.Cells[0][0]; got != (Cell{want, true}) || g.Cells[1][1] != (Cell{5, false}) || g.Badness(want) != 1 {
			t.Errorf("%s: got %+v", unit, g)
		}
	}
}
