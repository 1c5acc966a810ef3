package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/osubench/analysis/importer"
	"example.com/osubench/analysis/reading"
	"example.com/osubench/analysis/stats"
	"example.com/osubench/benchmarks/result"
	"example.com/osubench/internal/words"
)

// A Side is the launches of the base, or of what is new.
type Side struct {
	runs []*result.Run
	// rows is in order of first appearance. A row has at most one sample of each launch, in their order.
	rows     []reading.Row
	samples  map[reading.Row][]sample
	launches int
	// failures describes the launches that were left out, and notes what else was.
	failures, notes []string
}

// A sample is a reading of one launch.
type sample struct {
	reading.Reading
	launch int
	state  reading.State
}

// Read returns the side in the file or folder at path.
func Read(path string) (*Side, error) {
	files, skipped, err := importer.ReadResults(path)
	if err != nil {
		return nil, err
	}
	side := Recorded(files)
	for _, s := range skipped {
		side.notes = append(side.notes, s.String()+".")
	}
	return side, nil
}

// Recorded returns the side in which each launch, and each printed table, of files is a repeat.
func Recorded(files []importer.File) *Side {
	s, started := &Side{}, map[int64]bool{}
	for _, file := range files {
		copies := 0
		for _, run := range file.Runs {
			s.runs = append(s.runs, run)
			for i, launch := range run.Launches {
				if start := launch.Start.UnixNano(); !launch.Start.IsZero() {
					if started[start] {
						copies++
						continue
					}
					started[start] = true
				}
				s.add(s.usable(run, &launch, fmt.Sprintf("Launch %d of %s", i+1, file.Path)))
			}
		}
		if copies > 0 {
			s.notes = append(s.notes, fmt.Sprintf("%s holds a copy of %s, counted once.", file.Path, words.Count(copies, "launch")))
		}
	}
	return s
}

// usable returns the readings of a launch, or notes why it has none that can be trusted.
func (s *Side) usable(run *result.Run, launch *result.Launch, name string) []reading.Reading {
	if fault := reading.Fault(launch); fault != "" {
		s.failures = append(s.failures, name+" "+fault)
	}
	return reading.OfJob(run, launch)
}

// add takes readings as one launch. Of several for one row it keeps the middle one.
func (s *Side) add(readings []reading.Reading) {
	if s.samples == nil {
		s.samples = map[reading.Row][]sample{}
	}
	byRow := map[reading.Row][]reading.Reading{}
	for _, r := range readings {
		if s.samples[r.Row] == nil && byRow[r.Row] == nil {
			s.rows = append(s.rows, r.Row)
		}
		byRow[r.Row] = append(byRow[r.Row], r)
	}
	for row, repeats := range byRow {
		slices.SortStableFunc(repeats, func(a, b reading.Reading) int { return cmp.Compare(a.Cost(), b.Cost()) })
		s.samples[row] = append(s.samples[row], sample{Reading: repeats[len(repeats)/2], launch: s.launches})
	}
	s.launches++
}

func (s *Side) readings() (all []reading.Reading) {
	for _, row := range s.rows {
		for _, sample := range s.samples[row] {
			all = append(all, sample.Reading)
		}
	}
	return all
}

// assign gives each sample its state, and returns the typical hand-off that s met in each state.
func (s *Side) assign(states reading.States) map[reading.State]float64 {
	met := map[reading.State][]float64{}
	for _, samples := range s.samples {
		for i, sample := range samples {
			state := states.Of(sample.Reading)
			samples[i].state, met[state] = state, append(met[state], sample.Point.HandOffMicroseconds)
		}
	}
	typical := map[reading.State]float64{}
	for state, handOffs := range met {
		typical[state] = stats.Median(handOffs)
	}
	return typical
}

// lacking names the rows of s that other lacks.
func (s *Side) lacking(other *Side) (names []string) {
	for _, row := range s.rows {
		if other.samples[row] == nil {
			names = append(names, rowName(row))
		}
	}
	return names
}

// shortRows returns the rows that some launches of their table lack, as they do if a job ended early.
func (s *Side) shortRows() map[reading.Row]string {
	most, short := map[reading.Table]int{}, map[reading.Row]string{}
	for row, samples := range s.samples {
		most[row.Table] = max(most[row.Table], len(samples))
	}
	for row, samples := range s.samples {
		if len(samples) < most[row.Table] {
			short[row] = fmt.Sprintf("%s is in only %d of %s.", rowName(row), len(samples), words.Count(most[row.Table], "launch"))
		}
	}
	return short
}

// logCost returns the logarithm of the sample's cost, with its rounding undone towards
// the costlier if lean is 1 and the cheaper if it is -1. Tables print two decimals.
func (s sample) logCost(lean float64) float64 {
	const step = 0.01
	value, rounding := s.Point.Value, 0.0
	if steps := value / step; s.Point.Origin.Line > 0 && value >= step && math.Abs(steps-math.Round(steps)) < 1e-6 {
		rounding = lean * step / 2
	}
	if s.Row.Unit == result.Microseconds {
		return math.Log(value + rounding)
	}
	return -math.Log(value - rounding)
}

func hasSize(row reading.Row) bool {
	return !strings.HasPrefix(row.Benchmark, reading.WallTime) && !strings.HasSuffix(row.Benchmark, "barrier")
}

func rowName(row reading.Row) string {
	if !hasSize(row) {
		return row.Table.String()
	}
	return row.String()
}
