package compare

import (
	"fmt"
	"slices"

	"example.com/osubench/analysis"
	"example.com/osubench/internal/words"
)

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
	add("failed-launches", analysis.Warning, fmt.Sprintf("On the new side, %s failed.", words.Count(len(c.next.failures), "launch")), c.next.failures,
		"Find out why. The figures of a failed launch are left out.")
	add("missing-rows", analysis.Warning, fmt.Sprintf("The new side lacks %s of the base, which could not be checked.", words.Count(len(s.OnlyInBase), "row")), s.OnlyInBase,
		"Run the same benchmarks and sizes on both sides, and see whether the new side ended early.")
	cutShort := c.cutShort()
	add("short-launches", analysis.Warning, fmt.Sprintf("Some launches of the new side lack %s.", words.Count(len(cutShort), "row")), cutShort,
		"See whether they ended early, and remove the outputs that are cut short.")
	add("failed-base-launches", analysis.Info, fmt.Sprintf("In the base, %s failed.", words.Count(len(c.base.failures), "launch")), c.base.failures,
		"Record the base again. The figures of a failed launch are left out.")
	add("added-rows", analysis.Info, fmt.Sprintf("The base lacks %s of the new side.", words.Count(len(s.OnlyInNew), "row")), s.OnlyInNew,
		"Record the base again to have them checked.")
	if faster := c.changed(analysis.Faster); len(faster) > 0 {
		add("improvement", analysis.Info, "The new side is "+c.extentOf(faster), describeTables(faster), "Make the new side the base, so that the gain is guarded.")
	}
	return found
}

// cutShort describes the rows that all launches of the base have, and only some of the new side.
func (c *comparison) cutShort() (lines []string) {
	base, next := c.base.shortRows(), c.next.shortRows()
	for _, r := range c.rows {
		if next[r.key] != "" && base[r.key] == "" {
			lines = append(lines, next[r.key])
		}
	}
	return lines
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
		line := fmt.Sprintf("%s went from %s to %s: %s", rowName(most.key), most.key.Show(most.Base), most.key.Show(most.New), most.change())
		var sizes []string
		for _, r := range table {
			if r != most {
				sizes = append(sizes, words.Bytes(r.Bytes))
			}
		}
		if sizes != nil {
			line += ". Other sizes concerned: " + listSome(sizes)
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
