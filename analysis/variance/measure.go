package variance

import (
	"maps"
	"math"
	"slices"

	"example.com/osubench/analysis/reading"
	"example.com/osubench/analysis/stats"
	"example.com/osubench/internal/words"
)

// A Measure is one figure for each launch: the geometric mean of the costs of a band of a table's sizes.
type Measure struct {
	Table       reading.Table
	Least, Most int
	Launches    []*Launch
	Costs       []float64
	// states has the state of each launch, in a measure that spans states.
	states []reading.State
}

func (m *Measure) String() string {
	switch {
	case m.Most == 0:
		return m.Table.String()
	case m.Least == m.Most:
		return m.Table.String() + " at " + words.Bytes(m.Most)
	}
	return m.Table.String() + " at " + words.Bytes(m.Least) + " to " + words.Bytes(m.Most)
}

// bandLimits part the sizes that a message's fixed cost decides from those that bandwidth does.
var bandLimits = []int{1 << 10, 64 << 10}

// A band is the readings of some sizes of a table, by launch.
type band map[*Launch][]reading.Reading

// bands leaves out the rows that only one of several files has.
func (j *Job) bands() (bands []band) {
	firstFile, shared := map[reading.Row]string{}, map[reading.Row]bool{}
	for _, l := range j.Launches {
		for _, r := range l.readings {
			if file, seen := firstFile[r.Row]; !seen {
				firstFile[r.Row] = l.File
			} else if file != l.File || j.Files == 1 {
				shared[r.Row] = true
			}
		}
	}
	byStart := map[reading.Row]band{}
	for _, l := range j.Launches {
		for _, r := range l.readings {
			if !shared[r.Row] {
				continue
			}
			start := reading.Row{Table: r.Row.Table}
			start.Bytes, _ = slices.BinarySearch(bandLimits, r.Row.Bytes)
			if byStart[start] == nil {
				byStart[start] = band{}
				bands = append(bands, byStart[start])
			}
			byStart[start][l] = append(byStart[start][l], r)
		}
	}
	return bands
}

// measures returns those that compare like with like, one for each band and machine state, and
// those that span the states. A launch that recorded no state may have been in any, and joins each.
func (j *Job) measures() (alike, spanning []*Measure) {
	for _, b := range j.bands() {
		byState := map[reading.State]band{}
		span, spanStates, unrecorded := band{}, []reading.State{}, band{}
		for _, l := range j.Launches {
			switch state, readings := j.mainState(b[l]); {
			case readings == nil:
			case state == reading.Unrecorded:
				unrecorded[l] = readings
			default:
				if byState[state] == nil {
					byState[state] = band{}
				}
				byState[state][l], span[l], spanStates = readings, readings, append(spanStates, state)
			}
		}
		if len(byState) == 0 {
			byState[reading.Unrecorded] = band{}
		}
		for _, state := range slices.Sorted(maps.Keys(byState)) {
			if maps.Copy(byState[state], unrecorded); len(byState[state]) > 1 {
				alike = append(alike, j.measure(byState[state]))
			}
		}
		if len(span) > 0 && slices.Min(spanStates) < slices.Max(spanStates) {
			m := j.measure(span)
			m.states, spanning = spanStates, append(spanning, m)
		}
	}
	return alike, spanning
}

// mainState returns the state in which most of readings were measured, and those readings. There may be none.
func (j *Job) mainState(readings []reading.Reading) (reading.State, []reading.Reading) {
	byState := map[reading.State][]reading.Reading{}
	for _, r := range readings {
		state := j.states.Of(r)
		byState[state] = append(byState[state], r)
	}
	for state, most := range byState {
		if state != reading.Changing && 2*len(most) > len(readings) {
			return state, most
		}
	}
	return reading.Changing, nil
}

// measure holds each cost against the median of its row, so that a launch that lacks a row is not the faster for it.
func (j *Job) measure(b band) *Measure {
	m, logs := &Measure{Least: math.MaxInt}, map[reading.Row][]float64{}
	var rows []reading.Row
	for _, l := range j.Launches {
		for _, r := range b[l] {
			if logs[r.Row] == nil {
				rows = append(rows, r.Row)
			}
			logs[r.Row] = append(logs[r.Row], math.Log(r.Cost()))
		}
	}
	medians, level := map[reading.Row]float64{}, 0.0
	for _, row := range rows {
		medians[row] = stats.Median(logs[row])
		level += medians[row] / float64(len(rows))
		m.Table, m.Least, m.Most = row.Table, min(m.Least, row.Bytes), max(m.Most, row.Bytes)
	}
	for _, l := range j.Launches {
		excess := 0.0
		for _, r := range b[l] {
			excess += (math.Log(r.Cost()) - medians[r.Row]) / float64(len(b[l]))
		}
		if b[l] != nil {
			m.Launches, m.Costs = append(m.Launches, l), append(m.Costs, math.Exp(level+excess))
		}
	}
	return m
}

func (m *Measure) logs() []float64 {
	logs := make([]float64, len(m.Costs))
	for i, cost := range m.Costs {
		logs[i] = math.Log(cost)
	}
	return logs
}

func (m *Measure) span() float64 { return slices.Max(m.Costs) / slices.Min(m.Costs) }
