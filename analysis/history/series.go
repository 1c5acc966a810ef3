package history

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"example.com/osubench/analysis/reading"
	"example.com/osubench/analysis/stats"
)

// maxCells bounds the figures and gaps of all series, which outnumber the figures if entries have different rows.
const maxCells = 5_000_000

// A series is one table, over the entries that have it.
type series struct {
	table   reading.Table
	entries []*entry
	// tracks are by rising size, and then by state.
	tracks []*track
	// edges are 0, the entries at which a new level starts, and the number of entries.
	edges []int
}

// A track is one row in one machine state.
type track struct {
	trackKey
	// costs and handOffs have the median of each entry's launches, or NaN.
	costs, handOffs []float64
	// isPrinted means that some were read from a table, which rounds to two decimals.
	isPrinted bool
}

type trackKey struct {
	row   reading.Row
	state reading.State
}

// seriesOf returns the series of each table, in order of first appearance.
func seriesOf(entries []*entry) (all []*series, err error) {
	var recorded []reading.Reading
	byTable := map[reading.Table]*series{}
	for _, e := range entries {
		for _, r := range e.readings {
			s := byTable[r.Row.Table]
			if s == nil {
				s = &series{table: r.Row.Table}
				byTable[s.table], all = s, append(all, s)
			}
			if len(s.entries) == 0 || s.entries[len(s.entries)-1] != e {
				s.entries = append(s.entries, e)
			}
			if r.Point.HandOffMicroseconds > 0 {
				recorded = append(recorded, r)
			}
		}
	}
	states, room := reading.StatesOf(recorded), maxCells
	for _, s := range all {
		if room = s.fill(states, room); room < 0 {
			return nil, fmt.Errorf("the entries times their different rows are more than the limit of %d; keep one job in a folder", maxCells)
		}
	}
	return all, nil
}

// fill makes the tracks, and returns what is left of room for their cells.
func (s *series) fill(states reading.States, room int) int {
	tracks := map[trackKey]*track{}
	for i, e := range s.entries {
		costs, handOffs := map[*track][]float64{}, map[*track][]float64{}
		for _, r := range e.readings {
			key := trackKey{r.Row, states.Of(r)}
			if r.Row.Table != s.table || key.state == reading.Changing {
				continue
			}
			t := tracks[key]
			if t == nil {
				if room -= len(s.entries); room < 0 {
					return room
				}
				gaps := slices.Repeat([]float64{math.NaN()}, len(s.entries))
				t = &track{trackKey: key, costs: gaps, handOffs: slices.Clone(gaps)}
				tracks[key], s.tracks = t, append(s.tracks, t)
			}
			costs[t], handOffs[t] = append(costs[t], r.Cost()), append(handOffs[t], r.Point.HandOffMicroseconds)
			t.isPrinted = t.isPrinted || r.Point.Origin.Line > 0
		}
		for t := range costs {
			if t.costs[i] = stats.Median(costs[t]); t.state != reading.Unrecorded {
				t.handOffs[i] = stats.Median(handOffs[t])
			}
		}
	}
	s.shareUnrecorded(tracks)
	slices.SortFunc(s.tracks, func(a, b *track) int {
		return cmp.Or(a.row.Bytes-b.row.Bytes, a.row.Repeat-b.row.Repeat, cmp.Compare(a.state, b.state))
	})
	return room
}

// shareUnrecorded puts the entries that recorded no state into the tracks of every state. A job that
// loses shared memory stops recording one, and must still be held against the entries before it.
func (s *series) shareUnrecorded(tracks map[trackKey]*track) {
	shared := map[*track]bool{}
	for _, t := range s.tracks {
		unrecorded := tracks[trackKey{t.row, reading.Unrecorded}]
		if unrecorded == nil || unrecorded == t {
			continue
		}
		for i, cost := range unrecorded.costs {
			if math.IsNaN(t.costs[i]) {
				t.costs[i] = cost
			}
		}
		shared[unrecorded], t.isPrinted = true, t.isPrinted || unrecorded.isPrinted
	}
	s.tracks = slices.DeleteFunc(s.tracks, func(t *track) bool { return shared[t] })
}

// between returns the costs that the track has from one entry up to another.
func (t *track) between(from, to int) []float64 { return stats.Present(t.costs[from:to]) }

// drift is the logarithm of how much the hand-off rose from one stretch to another, or 0 if it is not recorded.
func (t *track) drift(earlier, later stretch) float64 {
	before, after := stats.Present(t.handOffs[earlier.from:earlier.to]), stats.Present(t.handOffs[later.from:later.to])
	if len(before) == 0 || len(after) == 0 {
		return 0
	}
	return math.Log(stats.Median(after) / stats.Median(before))
}

// depth is the most entries that any track has.
func (s *series) depth() (most int) {
	for _, t := range s.tracks {
		most = max(most, len(stats.Present(t.costs)))
	}
	return most
}

// blindSpots returns the entries across which no track runs, as where the machine left one state for good.
func (s *series) blindSpots() (spots []int) {
	isPresent := func(cost float64) bool { return !math.IsNaN(cost) }
	reach := make([]int, len(s.entries)) // the end of the longest track that starts at each entry
	for _, t := range s.tracks {
		first, last := slices.IndexFunc(t.costs, isPresent), len(t.costs)-1
		for !isPresent(t.costs[last]) {
			last--
		}
		reach[first] = max(reach[first], last+1)
	}
	covered := 0
	for i, end := range reach {
		if end > 0 && covered > 0 && covered <= i {
			spots = append(spots, i)
		}
		covered = max(covered, end)
	}
	return spots
}
