package history

import (
	"fmt"
	"slices"
	"strings"

	"example.com/osubench/analysis"
	"example.com/osubench/analysis/reading"
	"example.com/osubench/analysis/stats"
	"example.com/osubench/internal/words"
)

func (h *history) report() *analysis.Report {
	summary := &analysis.History{Order: h.order, Threshold: h.threshold, EntriesNeeded: h.needed, Changes: []analysis.ChangePoint{}}
	report := &analysis.Report{Findings: []analysis.Finding{}, Checked: []string{}, NotChecked: []analysis.NotChecked{}, History: summary}
	for _, e := range h.entries {
		summary.Entries = append(summary.Entries, analysis.HistoryEntry{Name: e.Name, Start: e.start})
	}
	for _, c := range h.changes {
		point := c.describe()
		summary.Changes, report.Findings = append(summary.Changes, point), append(report.Findings, c.finding(point))
	}
	for _, s := range slices.Concat(h.tested, h.short) {
		report.Read.Rows += len(s.rows())
	}
	if len(h.tested) > 0 {
		report.Checked = append(report.Checked, "regression")
	}
	doubts := h.doubts()
	report.Findings = append(report.Findings, doubts...)
	report.Sort()
	report.Verdict, report.Assumptions, report.Exhibits = h.verdict(report.Findings, doubts), h.assumptions(), h.exhibits()
	return report
}

// verdict takes all findings, the gravest first, and those of them that are doubts.
func (h *history) verdict(findings, doubts []analysis.Finding) string {
	if len(h.tested) == 0 {
		return doubts[0].Summary
	}
	scope := fmt.Sprintf("%s, in order of %s", words.Count(len(h.entries), "entry"), h.order)
	var verdict string
	switch {
	case slices.ContainsFunc(h.changes, change.stands):
		return fmt.Sprintf("Regression: %s Found %s in %s.", findings[0].Summary, words.Count(len(h.changes), "change"), scope)
	case len(h.changes) > 0:
		verdict = fmt.Sprintf("Found %s in %s, and no slowdown that still stands.", words.Count(len(h.changes), "change"), scope)
	default:
		verdict = fmt.Sprintf("Found no lasting change beyond %.3g%% in %s.", 100*h.threshold, scope)
	}
	if len(doubts) > 0 {
		verdict += " " + doubts[0].Summary
	}
	return verdict
}

func (h *history) assumptions() []string {
	const mostNotes = 5
	notes := h.notes
	if len(notes) > mostNotes+1 {
		notes = append(notes[:mostNotes:mostNotes], fmt.Sprintf("%d more files were skipped.", len(notes)-mostNotes))
	}
	if h.order == byName {
		notes = append([]string{fmt.Sprintf("The entries ran in the order of their names, from %s to %s: not all record when they started.",
			h.entries[0].Name, h.entries[len(h.entries)-1].Name)}, notes...)
	}
	return notes
}

func (c change) describe() analysis.ChangePoint {
	point := analysis.ChangePoint{
		Entry: c.entries[c.at].Name, Previous: c.entries[c.at-1].Name, Benchmark: c.table.String(), Unit: c.table.Unit,
		Change: analysis.Faster, Ratio: c.typical().ratio, Differences: c.differencesAt(c.at, c.rows),
	}
	if c.isSlower() {
		point.Change = analysis.Slower
	}
	if c.mendedAt > 0 {
		point.MendedAt = c.entries[c.mendedAt].Name
	}
	for _, r := range c.rows {
		point.Rows = append(point.Rows, analysis.ChangedRow{
			Bytes: r.row.Bytes, Before: c.table.FigureOf(r.before), After: c.table.FigureOf(r.after), Ratio: r.ratio,
		})
	}
	return point
}

func (c change) finding(point analysis.ChangePoint) analysis.Finding {
	f := analysis.Finding{ID: "regression", Severity: analysis.Info, Confidence: analysis.Observed, Summary: c.sentence()}
	if f.Evidence = describeDifferences(point.Differences); f.Evidence != nil {
		d := point.Differences[0]
		f.Summary += fmt.Sprintf(" The %s changed there, from %s to %s.", d.What, d.Base, d.New)
	}
	// The typical row and the two ends say enough; JSON has all.
	typical := c.typical()
	for i, r := range c.rows {
		if i == 0 || i == len(c.rows)-1 || r.track == typical.track {
			f.Evidence = append(f.Evidence, r.String()+": "+r.change())
		}
	}
	switch {
	case c.stands():
		f.Severity = analysis.Warning
		f.Fix = fmt.Sprintf("Look at what changed between %s and %s. To prove it, run both in turn: diagnose compare -- OLD COMMAND -- NEW COMMAND", point.Previous, point.Entry)
	case c.isSlower():
		f.Summary += fmt.Sprintf(" The slowdown was mended at %s.", point.MendedAt)
	default:
		f.ID = "improvement"
	}
	return f
}

// doubts are the findings on what the history cannot show, the gravest first.
func (h *history) doubts() (found []analysis.Finding) {
	add := func(id string, severity analysis.Severity, summary string, evidence []string, fix string) {
		if len(evidence) > 0 {
			found = append(found, analysis.Finding{ID: id, Severity: severity, Confidence: analysis.Observed, Summary: summary, Evidence: evidence, Fix: fix})
		}
	}
	var short, late, blind, failed []string
	for _, s := range h.short {
		short = append(short, fmt.Sprintf("%s is in %s, and in at most %d in one machine state", s.table, words.Count(len(s.entries), "entry"), s.depth()))
		if s.depth() == len(s.entries) {
			short[len(short)-1] = fmt.Sprintf("%s is in %s", s.table, words.Count(len(s.entries), "entry"))
		}
	}
	for _, s := range h.tested {
		if rows := s.lateRows(h.threshold); rows != nil {
			r := change{rows: rows}.typical()
			late = append(late, fmt.Sprintf("%s is slower in %s; %s", s.entries[len(s.entries)-1].Name, words.Count(len(rows), "row"), r))
		}
		for _, at := range s.blindSpots() {
			blind = append(blind, fmt.Sprintf("%s, between %s and %s", s.table, s.entries[at-1].Name, s.entries[at].Name))
			blind = append(blind, describeDifferences(s.differencesAt(at, nil))...)
		}
	}
	for _, e := range h.entries {
		if len(e.readings) == 0 {
			failed = append(failed, e.Name+" has no launch that ended well with a figure")
		}
	}
	const gather = "Keep adding results. To judge two of them now, use diagnose compare BASE NEW."
	need := fmt.Sprintf("a change shows only in %d or more entries of one benchmark, in one machine state", h.needed)
	if len(h.tested) == 0 {
		add("cannot-tell", analysis.Warning, fmt.Sprintf("Cannot tell from %s: %s.", words.Count(len(h.entries), "entry"), need), short, gather)
		short = nil
	}
	if latest := h.entries[len(h.entries)-1]; len(latest.readings) == 0 {
		add("failed-launches", analysis.Warning, fmt.Sprintf("The latest entry, %s, failed.", latest.Name), failed, "Find out why, and record it again.")
		failed = nil
	}
	add("latest-slower", analysis.Info, "The latest entry is much slower than those before it, but it is too early to call that a change.", late, gather)
	add("cannot-tell", analysis.Info, "In places a change could have been missed: the entries before and after share no row in one machine state.", blind,
		"Run the builds of both sides in turn: diagnose compare -- OLD COMMAND -- NEW COMMAND")
	add("cannot-tell", analysis.Info, fmt.Sprintf("Did not check %s: %s.", words.Count(len(short), "benchmark"), need), short, gather)
	add("failed-launches", analysis.Info, "Some entries failed, and are left out.", failed, "")
	return found
}

func describeDifferences(differences []analysis.Difference) (lines []string) {
	for _, d := range differences {
		lines = append(lines, fmt.Sprintf("%s: %s before, %s after", d.What, d.Base, d.New))
	}
	return lines
}

// sentence reads "latency became 1.2x slower (95%: 1.18-1.24x) at b.json, for 1 B to 4 KiB."
func (c change) sentence() string {
	text := fmt.Sprintf("%s became %s at %s", c.table, c.typical().change(), c.entries[c.at].Name)
	if sizes := c.sizes(); sizes != "" {
		text += ", for " + sizes
	}
	return text + "."
}

// sizes reads "1 B to 4 KiB, 1 MiB", and is empty for a table that has none.
func (c change) sizes() string {
	all := c.series.rows()
	if len(all) == 1 && all[0].Bytes == 0 {
		return ""
	}
	var spans []string
	for from, to := 0, 0; from < len(c.rows); from = to {
		start := slices.Index(all, c.rows[from].row)
		for to < len(c.rows) && c.rows[to].row == all[start+to-from] {
			to++
		}
		span := words.Bytes(c.rows[from].row.Bytes)
		if to-from > 1 {
			span += " to " + words.Bytes(c.rows[to-1].row.Bytes)
		}
		spans = append(spans, span)
	}
	return strings.Join(spans, ", ")
}

// rows lists those of the table, by rising size.
func (s *series) rows() (rows []reading.Row) {
	for _, t := range s.tracks {
		rows = append(rows, t.row)
	}
	return slices.Compact(rows)
}

func (s shift) String() string {
	return fmt.Sprintf("%s went from %s to %s", rowName(s.row), s.row.ShowCost(s.before), s.row.ShowCost(s.after))
}

// change reads "1.21x slower (95%: 1.18-1.24x)".
func (s shift) change() string {
	r, way := s.ratio, analysis.Slower
	if !s.isSlower() {
		r, way = stats.Ratio{Estimate: 1 / r.Estimate, Low: 1 / r.High, High: 1 / r.Low}, analysis.Faster
	}
	return strings.Replace(r.String(), " ", " "+string(way)+" ", 1)
}

// factor reads "1.21x slower".
func (s shift) factor() string {
	factor, _, _ := strings.Cut(s.change(), " (")
	return factor
}

func rowName(row reading.Row) string {
	if row.Bytes == 0 {
		return row.Table.String()
	}
	return row.String()
}
