// Package history finds where a series of results changed. docs/diagnose-history.md describes the method.
package history

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/osubench/analysis"
	"example.com/osubench/analysis/compare"
	"example.com/osubench/analysis/importer"
	"example.com/osubench/analysis/reading"
	"example.com/osubench/analysis/stats"
)

// level is the chance of finding a change in a history that has none, over all its rows and benchmarks.
const level = 0.02

type history struct {
	entries []*entry
	order   string
	notes   []string
	// threshold is the least change that counts, and needed the fewest entries that can show one.
	threshold float64
	needed    int
	// tested are the series that have so many, and short the others.
	tested, short []*series
	changes       []change
}

// Analyze reports on a series of results. Threshold is the least change that counts, as in 0.05.
func Analyze(read []importer.Entry, skipped []importer.Skipped, threshold float64) (*analysis.Report, error) {
	h := &history{threshold: threshold}
	h.entries, h.order, h.notes = arrange(read)
	for _, s := range skipped {
		h.notes = append(h.notes, s.String()+".")
	}
	all, err := seriesOf(h.entries)
	if err != nil {
		return nil, err
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("no entry has a figure: the launches of %s and any others failed, or measured nothing", h.entries[0].Name)
	}
	each := h.choose(all)
	place := map[*entry]int{}
	for i, e := range h.entries {
		place[e] = i
	}
	for _, s := range h.tested {
		h.changes = append(h.changes, s.findChanges(each, threshold)...)
	}
	slices.SortStableFunc(h.changes, func(a, b change) int { return cmp.Compare(place[a.entries[a.at]], place[b.entries[b.at]]) })
	return h.report(), nil
}

// choose parts the series that are long enough from the rest, and returns the level for each of them.
func (h *history) choose(all []*series) float64 {
	depths, candidates := make([]int, len(all)), 0
	for i, s := range all {
		if depths[i] = s.depth(); depths[i] >= stats.EntriesForChange(level) {
			candidates++
		}
	}
	each := level / float64(cmp.Or(candidates, len(all)))
	h.needed = stats.EntriesForChange(each)
	for i, s := range all {
		if depths[i] >= h.needed {
			h.tested = append(h.tested, s)
		} else {
			h.short = append(h.short, s)
		}
	}
	return each
}

// differencesAt lists what else differs between an entry and the one before it, at some rows.
func (s *series) differencesAt(at int, shifts []shift) []analysis.Difference {
	var rows []reading.Row
	for _, r := range shifts {
		rows = append(rows, r.row)
	}
	return compare.Differences(s.entries[at-1].Files, s.entries[at].Files, rows)
}
