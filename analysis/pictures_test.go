package analysis

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.com/osubench/analysis/exhibit"
	"example.com/osubench/benchmarks/result"
)

// launchesOf has a launch for each factor, whose rows are those times multiplied by it.
func launchesOf(benchmark string, times []float64, factors ...float64) *result.Run {
	run := &result.Run{}
	for _, factor := range factors {
		series := result.Series{Benchmark: benchmark, Unit: result.Microseconds}
		for i, time := range times {
			series.Points = append(series.Points, result.Point{Bytes: 1 << i, Value: time * factor})
		}
		run.Launches = append(run.Launches, result.Launch{Series: []result.Series{series}})
	}
	return run
}

func exhibitsOf(t *testing.T, pictures bool, runs ...*result.Run) []exhibit.Exhibit {
	t.Helper()
	report, err := Analyze(runs, Detectors, Options{Pictures: pictures})
	if err != nil {
		t.Fatal(err)
	}
	return report.Exhibits
}

func TestPicturesOfManyTablesAreBoundedWithFaultsFirst(t *testing.T) {
	var runs []*result.Run
	for i := range 2000 {
		runs = append(runs, launchesOf(fmt.Sprint("benchmark", i%50), []float64{1, 1, 1, 1, 1}, 1))
	}
	runs = append(runs, launchesOf("benchmark49", []float64{1, 1, 9, 1, 1}, 1, 2, 4))
	var pictures []*exhibit.Lines
	for _, e := range exhibitsOf(t, true, runs...) {
		if l, ok := e.(*exhibit.Lines); ok {
			pictures = append(pictures, l)
		}
	}
	if len(pictures) != maxBenchmarksDrawn {
		t.Fatalf("there are %d pictures", len(pictures))
	}
	if got, want := pictures[0].Panels[0].Series[0].Points[2], (exhibit.Point{X: 4, Y: 18, Low: 9, High: 36, Flagged: true}); got != want {
		t.Errorf("the first line has %+v, want the spike %+v", got, want)
	}
	if first, last := pictures[0].Caption, pictures[len(pictures)-1].Caption; !strings.Contains(first, "29 more tables") || !strings.Contains(last, "34 more benchmarks") {
		t.Errorf("what is left out is not counted in %q and %q", first, last)
	}
	if got := exhibitsOf(t, false, runs[0]); len(got) > 0 {
		t.Errorf("%d exhibits were made unasked", len(got))
	}
}

func TestTimelineFlagsTheStalls(t *testing.T) {
	run := launchesOf("barrier", []float64{10}, 1)
	samples := slices.Repeat([]float32{10}, 300)
	for i := 25; i < len(samples); i += 50 {
		samples[i] = 5000
	}
	run.Launches[0].Series[0].Points[0].Samples = samples
	timeline := exhibitsOf(t, true, run)[0].(*exhibit.Lines)
	for i, p := range timeline.Panels[0].Series[0].Points {
		if p.Flagged != (i%50 == 25) || p.Y != float64(samples[i]/10) {
			t.Errorf("sample %d is drawn as %+v", i, p)
		}
	}
	if timeline.Detail || !strings.Contains(timeline.Caption, "6 stalls") {
		t.Errorf("the heading is %+v", timeline.Heading)
	}
}

func TestPlacementMatrixFlagsWhatIsSlower(t *testing.T) {
	shmOff := result.Variant{Nodes: 1, Checkpointing: true, SharedMemoryOff: true}
	e := experiment{
		variants:      []result.Variant{{Nodes: 1}, shmOff, {Nodes: 2, Emulated: true}},
		communication: map[result.Variant][]float64{{Nodes: 1}: {1, 1.1, 0.9}, shmOff: {3, 3.1, 2.9}, {Nodes: 2, Emulated: true}: {5, 5.1, 4.9}},
	}
	m := e.matrix()
	if got, want := fmt.Sprint(m.Rows.Names, m.Cells, m.Flagged), "[1 node 2 emulated nodes] [[1 3] [5 NaN]] [[0 1]]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
