package analysis

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/osubench/analysis/stats"
	"example.com/osubench/analysis/variance"
	"example.com/osubench/benchmarks/result"
	"example.com/osubench/internal/words"
)

var runVariance = Detector{
	Name:    "run-variance",
	Topic:   Network,
	Doc:     "several results of one job differ, and what the difference follows",
	Applies: func(p *Pass) bool { return len(p.repeatedJobs()) > 0 },
	Needs: func(p *Pass) string {
		if slices.ContainsFunc(p.repeatedJobs(), func(j *variance.Job) bool { return j.Files > 1 && j.Study().CannotTell() }) {
			return "more launches in each file: pass --launches 10 to osubench"
		}
		return ""
	},
	Run: func(p *Pass) (findings []Finding) {
		for _, j := range p.repeatedJobs() {
			findings = append(findings, judgeVariance(j)...)
		}
		return findings
	},
	Show: showVariance,
}

func findRepeatedJobs(runs []*result.Run) []*variance.Job {
	return slices.DeleteFunc(variance.Jobs(runs), func(j *variance.Job) bool { return !j.IsOfInterest() })
}

func judgeVariance(j *variance.Job) (findings []Finding) {
	s := j.Study()
	if s.Difference != nil {
		findings = append(findings, realDifference(j, s.Difference))
	}
	if s.OfState != nil {
		findings = append(findings, stateDifference(s.OfState))
	}
	switch {
	case findings != nil || j.Files == 1:
		return findings
	case s.CannotTell():
		return []Finding{untestedDifference(j, s.Widest)}
	}
	return []Finding{{
		Severity: Info, Confidence: Observed,
		Summary: fmt.Sprintf("The %d results of this job do not differ beyond chance. A difference of about %.0f%% would have been seen.",
			j.Files, math.Ceil(100*(s.Visible-1))),
		Evidence: groupLines(*s.Noisiest),
	}}
}

func realDifference(j *variance.Job, d *variance.Difference) Finding {
	f := Finding{Severity: Info, Confidence: Suspected, Evidence: groupLines(d.Parting)}
	f.Summary = fmt.Sprintf("Runs of one job really differ, by %s in %s", d.Ratio, d.Measure)
	switch {
	case d.Ratio.Estimate < variance.LeastRatio:
		f.Summary += ", which is too little to matter."
		return f
	case d.Factor.Kind == variance.File:
		f.Summary += ". The difference follows nothing that was recorded."
	case len(d.Rivals) > 0:
		f.Summary += fmt.Sprintf(". The difference follows %s, which these runs cannot tell apart.", eitherFactor(d))
	default:
		f.Summary += fmt.Sprintf(". The difference follows %s: %s is slower than %s.", d.Factor, levelName(d.Factor, d.Slow), levelName(d.Factor, d.Fast))
	}
	if links := d.Links(); len(links) > 0 {
		f.Evidence = append(f.Evidence, "only the slow launches sent much data from "+someOf(links, ", "))
	}
	if d.Factor.Kind != variance.File && !d.Alternated {
		f.Evidence = append(f.Evidence, "slow and fast launches did not take turns, so a change over time would look the same")
	}
	f.Fix = strings.TrimSpace(varianceCure(d) + " " + separatingRun(d))
	if d.IsConfirmed() {
		f.Confidence = Observed
	}
	switch {
	case !d.Matters():
		f.Summary += " Runs made at different times can drift that far."
	case d.MayBeState():
		f.Summary += " On one host a move of its cores can do that, and these launches do not record one."
	case j.Files > 1:
		f.Severity = Warning
	}
	return f
}

func stateDifference(d *variance.Difference) Finding {
	f := Finding{
		Severity: Info, Confidence: Observed, Evidence: groupLines(d.Parting),
		Summary: fmt.Sprintf("Launches of one job differ by %s in %s. The difference follows the machine's state, "+
			"the time that a bare cache line took between the ranks' cores.", d.Ratio, d.Measure),
		Fix: "Compare only launches with a like hand_off_us. A hypervisor that moves the cores changes it, and so does a binding across chiplets or sockets.",
	}
	if len(d.Rivals) > 0 {
		f.Confidence, f.Fix = Suspected, separatingRun(d)
		f.Summary += fmt.Sprintf(" These runs cannot tell that from %s.", someOf(factorNames(d.Rivals), " or "))
	}
	return f
}

func untestedDifference(j *variance.Job, widest *variance.Parting) Finding {
	f := Finding{
		Severity: Info, Confidence: Suspected,
		Summary: fmt.Sprintf("Cannot tell whether the %d results of this job really differ: they have too few like launches to show how much one varies by chance.", j.Files),
		Fix:     "Record each with osubench --launches 10 --json FILE, or run another MPI's benchmark 10 times into each file.",
	}
	if widest != nil {
		f.Evidence = groupLines(*widest)
	}
	return f
}

// varianceCure says what to do if the difference is the factor's doing.
func varianceCure(d *variance.Difference) string {
	switch d.Factor.Kind {
	case variance.File:
		return "Run the job again while diagnose watches it. Other jobs on shared links leave no trace in a result; diagnose network measures the links."
	case variance.HostOrder:
		return fmt.Sprintf("List the hosts as %s; diagnose network on them finds the slow link.", levelName(d.Factor, d.Fast))
	case variance.OneHost:
		return fmt.Sprintf("Leave out %s, and run diagnose on it.", d.Factor.Host)
	case variance.Load, variance.Steal:
		return "Ask for hosts that nothing else uses."
	case variance.TimeOfDay:
		return fmt.Sprintf("Look for what shares the hosts or the links from %s.", levelName(d.Factor, d.Slow))
	}
	return fmt.Sprintf("Run the job %s.", settingName(d.Factor, d.Fast))
}

// separatingRun names the run that would rule out a rival, or a drift.
func separatingRun(d *variance.Difference) string {
	switch {
	case len(d.Rivals) > 0:
		first, rival := d.Factor, d.Rivals[0]
		if !first.Kind.IsChosen() || !rival.Kind.IsChosen() {
			return "To tell them apart, repeat the slow run and the fast run in turns, now and at a quiet hour."
		}
		return fmt.Sprintf("To tell them apart, run the job %s but %s. If that is slow, the cause is %s.",
			settingName(first, d.Slow), settingName(rival, d.LevelIn(rival, d.Fast)), first)
	case d.Factor.Kind != variance.File && !d.Alternated:
		return "To be sure, repeat the slow run and the fast run in turns, and pass all the files."
	}
	return ""
}

func eitherFactor(d *variance.Difference) string {
	return someOf(factorNames(append([]variance.Factor{d.Factor}, d.Rivals...)), " or ")
}

func factorNames(factors []variance.Factor) (names []string) {
	for _, f := range factors {
		names = append(names, f.String())
	}
	return names
}

// someOf joins the first few of names, and counts the rest.
func someOf(names []string, joint string) string {
	const most = 4
	if len(names) > most+1 {
		names = append(names[:most:most], fmt.Sprint(len(names)-most, " more"))
	}
	return strings.Join(names, joint)
}

// levelName cuts the lists of a large job short, and then says where the whole is.
func levelName(f variance.Factor, group int) string {
	const most = 60
	if name := []rune(f.Levels[group]); len(name) > most && f.Kind != variance.File {
		return fmt.Sprintf("%s... (as in %s)", string(name[:most]), f.Examples[group])
	}
	return f.Levels[group]
}

// groupName says what a binding's bare numbers are.
func groupName(f variance.Factor, group int) string {
	if f.Kind == variance.Binding {
		return "Binding " + levelName(f, group)
	}
	return levelName(f, group)
}

func settingName(f variance.Factor, group int) string {
	if f.Kind == variance.OneHost {
		return f.Levels[group]
	}
	return fmt.Sprintf("with %s %s", f, levelName(f, group))
}

// groupLines describes the groups of a parting: the slowest, the fastest, and then the rest.
func groupLines(p variance.Parting) (lines []string) {
	groups := p.Groups()
	slices.SortStableFunc(groups, func(a, b variance.Group) int { return cmp.Compare(stats.Median(b.Costs), stats.Median(a.Costs)) })
	for _, g := range slices.Concat(groups[:1], groups[len(groups)-1:], groups[1:len(groups)-1]) {
		line := fmt.Sprintf("%s: %s in %s", groupName(p.Factor, g.Number), p.Table.ShowCost(stats.Median(g.Costs)), words.Count(len(g.Costs), "launch"))
		if p.Factor.Kind != variance.File {
			line += " of " + someOf(g.Files, ", ")
		}
		lines = append(lines, line)
	}
	return lines
}
