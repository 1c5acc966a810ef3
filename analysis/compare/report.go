package compare

import (
	"cmp"
	"fmt"
	"math"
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
		return fmt.Sprintf("%s of the base and %d of the new side", words.Count(s.BaseLaunches, "launch"), s.NewLaunches)
	case s.Interleaved:
		return words.Count(s.BaseLaunches, "launch") + " a side, interleaved"
	}
	return words.Count(s.BaseLaunches, "launch") + " a side"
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
	more := fmt.Sprintf("Record each side with osubench --launches %d --json FILE, or save that many outputs in a folder. "+
		"A printed table counts once, even if it is a median.", s.LaunchesNeeded)
	if c.interleaved {
		more = fmt.Sprintf("Pass --launches %d.", s.LaunchesNeeded)
	}
	switch {
	case most(func(r *row) bool { return !r.testable() }):
		have := replication(s)
		if min(s.BaseLaunches, s.NewLaunches) >= fewestLaunches {
			have = "fewer for " + rowName(rows[0].key)
		}
		return fmt.Sprintf("at least %s a side are needed, and the input has %s", words.Count(fewestLaunches, "launch"), have), more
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

func (c *comparison) assumptions() []string {
	notes := slices.Concat(c.base.notes, c.next.notes)
	drift := 0.0
	for _, r := range filter(c.rows, func(r *row) bool { return !r.unlike }) {
		for _, g := range r.groups {
			drift = max(drift, g.mayRise)
		}
	}
	if drift >= 0.01 {
		notes = append(notes, fmt.Sprintf("The machine itself may account for a slowdown of %s, as a bare cache line crossed that much more slowly for the new side.", slowdown(math.Exp(drift))))
	}
	if !c.interleaved && slices.ContainsFunc(c.rows, func(r *row) bool { return r.unrecorded }) {
		notes = append(notes, "The machine was in the same state for both sides. This could not be checked, as one or both do not record it.")
	}
	return notes
}
