package history

import (
	"math"
	"slices"

	"example.com/osubench/analysis/exhibit"
	"example.com/osubench/analysis/reading"
	"example.com/osubench/analysis/stats"
	"example.com/osubench/internal/words"
)

// The limits keep a report fit for a comment on a pull request.
const (
	maxPictures = 6
	maxPanels   = 3
)

// maxDots is the most entries whose points can be told apart. More are joined by a line.
const maxDots = 400

func (h *history) exhibits() (all []exhibit.Exhibit) {
	if len(h.changes) > 0 {
		all = append(all, h.changeTable())
	}
	changesOf, urgency := map[*series][]change{}, map[*series]int{}
	for _, c := range h.changes {
		changesOf[c.series], urgency[c.series] = append(changesOf[c.series], c), max(urgency[c.series], 1)
		if c.stands() {
			urgency[c.series] = 2
		}
	}
	shown := slices.DeleteFunc(slices.Concat(h.tested, h.short), func(s *series) bool { return len(s.tracks) == 0 })
	slices.SortStableFunc(shown, func(a, b *series) int { return urgency[b] - urgency[a] })
	for _, s := range shown[:min(len(shown), maxPictures)] {
		all = append(all, s.picture(changesOf[s], h.order))
	}
	return all
}

func (h *history) changeTable() *exhibit.Table {
	t := &exhibit.Table{
		Heading: exhibit.Heading{Title: "Changes", Caption: "Each ratio is that of the middle one of the sizes that changed."},
		Columns: []exhibit.Column{{Name: "From entry"}, {Name: "Benchmark"}, {Name: "Sizes"}, {Name: "Change"}, {Name: "Status"}},
	}
	for _, c := range h.changes {
		since := ""
		if c.stands() {
			since = "stands"
		} else if c.isSlower() {
			since = "mended"
		}
		t.Rows = append(t.Rows, []string{c.entries[c.at].Name, c.table.String(), c.sizes(), c.typical().change(), since})
	}
	return t
}

func (s *series) picture(changes []change, order string) *exhibit.Lines {
	lines := &exhibit.Lines{
		Heading: exhibit.Heading{
			Title:   "History of " + s.table.String(),
			Caption: "A point is the median of an entry's launches. A vertical line stands before the first entry of a new level.",
		},
		X: exhibit.Axis{Label: "Entry, in order of " + order},
	}
	for _, e := range s.entries {
		lines.X.Names = append(lines.X.Names, e.Name)
	}
	for _, c := range changes {
		mark := exhibit.Mark{At: float64(c.at) - 0.5, Label: c.typical().factor() + " at " + s.entries[c.at].Name}
		if n := len(lines.Marks); n == 0 || lines.Marks[n-1].At != mark.At {
			lines.Marks = append(lines.Marks, mark)
		}
	}
	for _, row := range s.tellingRows(changes) {
		lines.Panels = append(lines.Panels, s.panel(row))
	}
	return lines
}

// tellingRows chooses those that show the changes, and then the smallest, the largest and the middle one.
func (s *series) tellingRows(changes []change) []reading.Row {
	var wanted []reading.Row
	for _, c := range slices.Backward(changes) {
		wanted = append(wanted, c.typical().row)
	}
	all, chosen := s.rows(), map[reading.Row]bool{}
	for _, row := range append(wanted, all[0], all[len(all)-1], all[len(all)/2]) {
		if len(chosen) < maxPanels {
			chosen[row] = true
		}
	}
	return slices.DeleteFunc(all, func(row reading.Row) bool { return !chosen[row] })
}

func (s *series) panel(row reading.Row) exhibit.Panel {
	panel := exhibit.Panel{Y: s.table.Axis()}
	if row.Bytes > 0 {
		panel.Y.Label = words.Bytes(row.Bytes)
	}
	// Each panel has a series for every state, so that a state keeps its colour.
	var states []reading.State
	for _, t := range s.tracks {
		states = append(states, t.state)
	}
	states = slices.Compact(slices.Sorted(slices.Values(states)))
	for _, state := range states {
		panel.Series = append(panel.Series, exhibit.Series{Scattered: len(s.entries) <= maxDots})
		if len(states) > 1 {
			panel.Series[len(panel.Series)-1].Name = state.String()
		}
	}
	var costs []float64
	for _, t := range s.tracks {
		if t.row != row {
			continue
		}
		points := &panel.Series[slices.Index(states, t.state)]
		for i, cost := range t.costs {
			if !math.IsNaN(cost) {
				points.Points = append(points.Points, exhibit.Point{X: float64(i), Y: s.table.FigureOf(cost)})
			}
		}
		costs = append(costs, stats.Present(t.costs)...)
	}
	// On a linear axis, a great change would flatten the lesser ones.
	panel.Y.Log = slices.Max(costs) > 5*slices.Min(costs)
	return panel
}
