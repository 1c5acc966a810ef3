package compare

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/osubench/analysis"
	"example.com/osubench/analysis/exhibit"
	"example.com/osubench/internal/words"
)

// The limits keep a report fit for a comment on a pull request. The last table has every row.
const (
	maxPictures    = 6
	maxChangedRows = 30
)

func (c *comparison) exhibits(s *analysis.Comparison) (all []exhibit.Exhibit) {
	if len(s.Differences) > 0 {
		all = append(all, differenceTable(s.Differences))
	}
	tables := byTable(c.rows)
	slices.SortStableFunc(tables, func(a, b []*row) int { return cmp.Compare(urgency(b), urgency(a)) })
	for _, table := range tables[:min(len(tables), maxPictures)] {
		if len(table) == 1 {
			all = append(all, c.launchPicture(table[0]))
		} else {
			all = append(all, c.sizePicture(table))
		}
	}
	changed := filter(slices.Concat(tables...), func(r *row) bool { return r.Change != analysis.Same })
	switch {
	case len(c.rows) <= maxChangedRows && (len(changed) == 0 || len(changed) == len(c.rows)):
		return append(all, rowTable(exhibit.Heading{Title: "All rows"}, c.rows))
	case len(changed) > maxChangedRows:
		title := fmt.Sprintf("The first %d of %d rows that changed or may have", maxChangedRows, len(changed))
		all = append(all, rowTable(exhibit.Heading{Title: title}, changed[:maxChangedRows]))
	case len(changed) > 0:
		all = append(all, rowTable(exhibit.Heading{Title: "Rows that changed or may have"}, changed))
	}
	return append(all, rowTable(exhibit.Heading{Title: "All rows", Detail: true}, c.rows))
}

// urgency ranks a table by its worst row.
func urgency(table []*row) (worst int) {
	for _, r := range table {
		worst = max(worst, slices.Index([]analysis.Change{analysis.Same, analysis.Faster, analysis.CannotTell, analysis.Slower}, r.Change))
	}
	return worst
}

func differenceTable(differences []analysis.Difference) *exhibit.Table {
	t := &exhibit.Table{Heading: exhibit.Heading{Title: "What else differs"}, Columns: []exhibit.Column{{Name: "What"}, {Name: "Base"}, {Name: "New"}}}
	for _, d := range differences {
		t.Rows = append(t.Rows, []string{d.What, d.Base, d.New})
	}
	return t
}

func rowTable(heading exhibit.Heading, rows []*row) *exhibit.Table {
	heading.Caption = "A ratio above 1 is slower, for a rate as for a time. Detectable is the smallest slowdown that would be called one."
	t := &exhibit.Table{Heading: heading, Columns: []exhibit.Column{
		{Name: "Benchmark"}, {Name: "Size", Numeric: true}, {Name: "Base", Numeric: true}, {Name: "New", Numeric: true},
		{Name: "Ratio", Numeric: true}, {Name: "95%", Numeric: true}, {Name: "Detectable", Numeric: true}, {Name: "Change"},
	}}
	for _, r := range rows {
		size, interval, detectable := "-", "-", "none"
		if hasSize(r.key) {
			size = words.Bytes(r.Bytes)
		}
		if r.High > 0 {
			interval = factor(r.Low) + "-" + factor(r.High)
		}
		if r.Detectable > 0 {
			detectable = slowdown(r.Detectable)
		}
		t.Rows = append(t.Rows, []string{r.Benchmark, size, r.key.Show(r.Base), r.key.Show(r.New), factor(r.Ratio), interval, detectable, string(r.Change)})
	}
	return t
}

func (c *comparison) sizePicture(table []*row) *exhibit.Lines {
	ratio, base, next := exhibit.Series{Name: "new against base"}, exhibit.Series{Name: "base"}, exhibit.Series{Name: "new"}
	for _, r := range slices.SortedStableFunc(slices.Values(table), func(a, b *row) int { return a.Bytes - b.Bytes }) {
		x := float64(r.Bytes)
		ratio.Points = append(ratio.Points, exhibit.Point{X: x, Y: r.Ratio, Low: r.Low, High: r.High, Flagged: r.Change == analysis.Slower})
		base.Points, next.Points = append(base.Points, exhibit.Point{X: x, Y: r.Base}), append(next.Points, exhibit.Point{X: x, Y: r.New})
	}
	figures := table[0].key.Axis()
	figures.Log = true
	return &exhibit.Lines{
		Heading: exhibit.Heading{
			Title: table[0].Benchmark + ": new against base",
			Caption: "Above, the ratio with its 95% interval: higher is slower. A point is a regression only if it is past the threshold " +
				"by more than chance and the machine can explain. Below, the median of each side.",
		},
		X: exhibit.Axis{Label: "Message size", Unit: exhibit.Bytes, Log: true},
		Panels: []exhibit.Panel{{
			Y: exhibit.Axis{Label: "Slowdown", Unit: exhibit.Times, Log: true}, Series: []exhibit.Series{ratio}, Flag: "regression",
			Levels: []exhibit.Mark{{At: 1 + c.threshold, Label: fmt.Sprintf("%.3g%% slower", 100*c.threshold)}, {At: 1, Label: "no change"}},
		}, {
			Y: figures, Series: []exhibit.Series{base, next},
		}},
	}
}

// launchPicture is for a table of one row, which has no curve.
func (c *comparison) launchPicture(r *row) *exhibit.Lines {
	series := func(name string, side *Side) exhibit.Series {
		s := exhibit.Series{Name: name, Scattered: true}
		for i, sample := range side.samples[r.key] {
			s.Points = append(s.Points, exhibit.Point{X: float64(i + 1), Y: sample.Point.Value})
		}
		return s
	}
	return &exhibit.Lines{
		Heading: exhibit.Heading{Title: rowName(r.key) + ": each launch"},
		X:       exhibit.Axis{Label: "Launch"},
		Panels:  []exhibit.Panel{{Y: r.key.Axis(), Series: []exhibit.Series{series("base", c.base), series("new", c.next)}}},
	}
}

// factor returns "1.05", "17.3" or "1200".
func factor(ratio float64) string {
	switch {
	case ratio >= 100:
		return fmt.Sprintf("%.0f", ratio)
	case ratio >= 0.1 && ratio < 10:
		return fmt.Sprintf("%.2f", ratio)
	}
	return fmt.Sprintf("%.3g", ratio)
}

// slowdown returns "8%", or "3.50x" from a doubling on.
func slowdown(ratio float64) string {
	if ratio >= 2 {
		return factor(ratio) + "x"
	}
	return fmt.Sprintf("%.0f%%", 100*(ratio-1))
}
