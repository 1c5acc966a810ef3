package compare

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/osubench/analysis"
	"example.com/osubench/analysis/stats"
	"example.com/osubench/internal/words"
)

const interleavedForm = "diagnose compare -- BASE COMMAND -- NEW COMMAND"

func (c *comparison) report(checks analysis.Options) (*analysis.Report, error) {
	checks.Pictures = false
	checked, err := analysis.Analyze(c.next.runs, analysis.Detectors, checks)
	if err != nil {
		return nil, err
	}
	summary := c.summary()
	report := &analysis.Report{
		Verdict:     c.verdict(summary),
		Read:        analysis.Read{Ranks: checked.Read.Ranks, Rows: len(c.rows)},
		Findings:    append(c.findings(summary), besides(checked.Findings, summary.Outcome)...),
		Checked:     append([]string{"regression"}, checked.Checked...),
		NotChecked:  []analysis.NotChecked{},
		Assumptions: append(c.assumptions(), checked.Assumptions...),
		Comparison:  summary,
		Exhibits:    c.exhibits(summary),
	}
	report.Sort()
	if summary.Outcome == analysis.Same && report.Problems() > 0 {
		report.Verdict = "The comparison does not pass. " + report.Findings[0].Summary
	}
	return report, nil
}

func (c *comparison) summary() *analysis.Comparison {
	s := &analysis.Comparison{
		Outcome: c.outcome(), Threshold: c.threshold, Interleaved: c.interleaved,
		OnlyInBase: c.base.lacking(c.next), OnlyInNew: c.next.lacking(c.base),
	}
	for _, r := range c.rows {
		s.Rows = append(s.Rows, r.ComparedRow)
		s.BaseLaunches, s.NewLaunches = max(s.BaseLaunches, len(c.base.samples[r.key])), max(s.NewLaunches, len(c.next.samples[r.key]))
	}
	telling := c.rows
	switch s.Outcome {
	case analysis.Slower:
		telling = c.changed(analysis.Slower)
	case analysis.CannotTell:
		s.LaunchesNeeded = c.launchesNeeded(c.undecided())
	}
	s.Differences = c.differences(telling)
	return s
}

func (c *comparison) verdict(s *analysis.Comparison) string {
	switch s.Outcome {
	case analysis.Slower:
		verdict := "Regression: " + c.extent(c.changed(analysis.Slower))
		if cause, found := likelyCause(s); found {
			verdict += fmt.Sprintf(" The likely cause is the %s, which changed from %s to %s.", cause.What, cause.Base, cause.New)
		}
		return verdict
	case analysis.CannotTell:
		open := c.undecided()
		why, _ := c.obstacle(open, s)
		return fmt.Sprintf("Cannot tell: %s. %s", why, sensitivity(open))
	}
	verdict := fmt.Sprintf("No regression beyond %.3g%% in %s, from %s", 100*c.threshold, words.Count(len(c.rows), "row"), replication(s))
	if faster := c.changed(analysis.Faster); len(faster) > 0 {
		verdict += fmt.Sprintf("; %d faster", len(faster))
	}
	return verdict + ". " + sensitivity(c.rows)
}

func likelyCause(s *analysis.Comparison) (analysis.Difference, bool) {
	if len(s.Differences) == 0 || !slices.Contains(causes, s.Differences[0].What) {
		return analysis.Difference{}, false
	}
	return s.Differences[0], true
}

// extent says how many rows changed, all in one way, and which the most.
func (c *comparison) extent(rows []*row) string {
	most := mostChanged(rows)[0]
	if len(c.rows) == 1 {
		return fmt.Sprintf("%s is %s.", rowName(most.key), most.change())
	}
	return fmt.Sprintf("%s in %d of %d rows; %s is %s.", most.Change, len(rows), len(c.rows), rowName(most.key), most.change())
}

func mostChanged(rows []*row) []*row {
	return slices.SortedStableFunc(slices.Values(rows), func(a, b *row) int { return cmp.Compare(max(b.Ratio, 1/b.Ratio), max(a.Ratio, 1/a.Ratio)) })
}

// change reads "1.21x slower (95%: 1.18-1.24x)".
func (r *row) change() string {
	ratio, low, high, way := r.Ratio, r.Low, r.High, analysis.Slower
	if ratio < 1 {
		ratio, low, high, way = 1/ratio, 1/high, 1/low, analysis.Faster
	}
	if r.High == 0 {
		return fmt.Sprintf("%sx %s", factor(ratio), way)
	}
	return fmt.Sprintf("%sx %s (95%%: %s-%sx)", factor(ratio), way, factor(low), factor(high))
}

func replication(s *analysis.Comparison) string {
	switch {
	case s.BaseLaunches != s.NewLaunches:
		return fmt.Sprintf("%s of the base and %d of the new side", launches(s.BaseLaunches), s.NewLaunches)
	case s.Interleaved:
		return launches(s.BaseLaunches) + " a side, interleaved"
	}
	return launches(s.BaseLaunches) + " a side"
}

// sensitivity states the smallest slowdown of rows that would have been called a regression.
func sensitivity(rows []*row) string {
	var seen []float64
	for _, r := range rows {
		if r.Detectable > 0 {
			seen = append(seen, r.Detectable)
		}
	}
	if len(seen) == 0 {
		return "No slowdown of any size could have been seen."
	}
	text := "The smallest slowdown that could have been seen is " + slowdown(stats.Median(seen))
	switch {
	case len(seen) < len(rows):
		text += fmt.Sprintf(" in a typical row, and none in %s", words.Count(len(rows)-len(seen), "row"))
	case len(rows) > 1:
		text += fmt.Sprintf(" in a typical row, and %s in the noisiest", slowdown(slices.Max(seen)))
	}
	return text + "."
}

// obstacle says why rows are undecided, and what to do about it.
func (c *comparison) obstacle(rows []*row, s *analysis.Comparison) (why, fix string) {
	most := func(holds func(*row) bool) bool { return 2*len(filter(rows, holds)) >= len(rows) }
	more := fmt.Sprintf("Run %s a side: pass --launches %d, or save that many outputs in each folder.", launches(s.LaunchesNeeded), s.LaunchesNeeded)
	switch {
	case most(func(r *row) bool { return !r.testable() }):
		have := replication(s)
		if min(s.BaseLaunches, s.NewLaunches) >= fewestLaunches {
			have = "fewer for " + rowName(rows[0].key)
		}
		return fmt.Sprintf("at least %s a side are needed, and the input has %s", launches(fewestLaunches), have), more
	case most(func(r *row) bool { return r.unlike }) && c.interleaved:
		return "the two commands met different machine states", "Give both the same CPUs, on a machine that is otherwise idle."
	case most(func(r *row) bool { return r.unlike }):
		return "the sides were recorded in different machine states, which can explain or hide a change",
			"Record one side again, or have both meet the same states: " + interleavedForm
	case s.LaunchesNeeded == 0:
		return "the rounding of the figures, or the drift of the machine, is as large as the change to be found",
			"Record with --json, which does not round, or run both sides in turn: " + interleavedForm
	}
	return fmt.Sprintf("the launches differ too much to rule out a slowdown of %s, and about %d a side are needed", slowdown(c.limit()), s.LaunchesNeeded), more
}

func (c *comparison) findings(s *analysis.Comparison) (found []analysis.Finding) {
	add := func(id string, severity analysis.Severity, summary string, evidence []string, fix string) {
		if len(evidence) > 0 {
			found = append(found, analysis.Finding{ID: id, Severity: severity, Confidence: analysis.Observed, Summary: summary, Evidence: evidence, Fix: fix})
		}
	}
	if slower := c.changed(analysis.Slower); len(slower) > 0 {
		evidence := append(describeTables(slower), fmt.Sprintf("From %s. %s", replication(s), sensitivity(c.rows)))
		add("regression", analysis.Error, "The new side is "+c.extentOf(slower), evidence, c.regressionFix(s))
	}
	if open := c.undecided(); s.Outcome == analysis.CannotTell {
		why, fix := c.obstacle(open, s)
		add("cannot-tell", analysis.Warning, fmt.Sprintf("A regression could have been missed in %s: %s.", words.Count(len(open), "row"), why),
			append(describeTables(open), c.statesMet(open)...), fix)
	} else if open := c.changed(analysis.CannotTell); len(open) > 0 {
		add("undecided-rows", analysis.Info, fmt.Sprintf("A slowdown of %s is neither shown nor ruled out in %s.", slowdown(c.limit()), words.Count(len(open), "row")),
			describeTables(open), "Add launches if these rows matter.")
	}
	add("failed-launches", analysis.Warning, fmt.Sprintf("On the new side, %s failed.", launches(len(c.next.failures))), c.next.failures,
		"Find out why. The figures of a failed launch are left out.")
	add("missing-rows", analysis.Warning, fmt.Sprintf("The new side lacks %s of the base, which could not be checked.", words.Count(len(s.OnlyInBase), "row")), s.OnlyInBase,
		"Run the same benchmarks and sizes on both sides, and see whether the new side ended early.")
	add("failed-base-launches", analysis.Info, fmt.Sprintf("In the base, %s failed.", launches(len(c.base.failures))), c.base.failures,
		"Record the base again. The figures of a failed launch are left out.")
	add("added-rows", analysis.Info, fmt.Sprintf("The base lacks %s of the new side.", words.Count(len(s.OnlyInNew), "row")), s.OnlyInNew,
		"Record the base again to have them checked.")
	if faster := c.changed(analysis.Faster); len(faster) > 0 {
		add("improvement", analysis.Info, "The new side is "+c.extentOf(faster), describeTables(faster), "Make the new side the base, so that the gain is guarded.")
	}
	return found
}

// extentOf reads "slower by more than 5% in 3 of 14 rows."
func (c *comparison) extentOf(rows []*row) string {
	return fmt.Sprintf("%s by more than %.3g%% in %d of %s.", rows[0].Change, 100*c.threshold, len(rows), words.Count(len(c.rows), "row"))
}

func (c *comparison) regressionFix(s *analysis.Comparison) string {
	switch cause, found := likelyCause(s); {
	case found:
		return fmt.Sprintf("Put the %s back to %s, and compare again.", cause.What, cause.Base)
	case c.interleaved:
		return "Bisect the changes between the two commands."
	}
	return "Rule out a change in the machine by running both sides in turn: " + interleavedForm
}

// describeTables gives a line to each table of rows.
func describeTables(rows []*row) (lines []string) {
	for _, table := range byTable(rows) {
		most := mostChanged(table)[0]
		line := fmt.Sprintf("%s went from %s to %s: %s", rowName(most.key), figure(most.Base, most.Unit), figure(most.New, most.Unit), most.change())
		var sizes []string
		for _, r := range table {
			if r != most {
				sizes = append(sizes, words.Bytes(r.Bytes))
			}
		}
		if sizes != nil {
			line += ". The other sizes are " + listSome(sizes)
		}
		lines = append(lines, line+".")
	}
	return lines
}

// statesMet describes the first of rows in which the sides met different states.
func (c *comparison) statesMet(rows []*row) []string {
	for _, r := range rows {
		if r.unlike {
			baseLow, baseHigh := handOffRange(c.base.samples[r.key])
			nextLow, nextHigh := handOffRange(c.next.samples[r.key])
			return []string{fmt.Sprintf("A bare cache line crossed between the ranks in %s to %s in the base, and in %s to %s on the new side.",
				words.Time(baseLow), words.Time(baseHigh), words.Time(nextLow), words.Time(nextHigh))}
		}
	}
	return nil
}

// besides returns the problems of the new side, one of each kind. They may explain a regression, but only wrong data fails the gate alone.
func besides(findings []analysis.Finding, outcome analysis.Change) (kept []analysis.Finding) {
	for _, f := range findings {
		if f.Severity == analysis.Info || slices.ContainsFunc(kept, func(k analysis.Finding) bool { return k.ID == f.ID }) {
			continue
		}
		if outcome != analysis.Slower && f.ID != "validation-failed" {
			f.Severity = analysis.Info
		}
		f.Summary = "On the new side: " + f.Summary
		kept = append(kept, f)
	}
	return kept
}

func (c *comparison) assumptions() []string {
	notes := slices.Concat(c.base.notes, c.next.notes)
	for _, short := range c.base.shortRows() {
		notes = append(notes, "In the base, "+short+".")
	}
	for _, short := range c.next.shortRows() {
		notes = append(notes, "On the new side, "+short+".")
	}
	if !c.interleaved && slices.ContainsFunc(c.rows, func(r *row) bool { return r.unrecorded }) {
		notes = append(notes, "The machine was in the same state for both sides. At least one does not record it.")
	}
	return notes
}
