package experiment

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"gonum.org/v1/gonum/stat"

	"example.com/osubench/analysis"
	"example.com/osubench/internal/words"
)

// conclude writes the outcomes into the report.
func (s *study) conclude(first *trial) {
	r := s.report
	if first.Stopped {
		r.Live = cmp.Or(analysis.DescribeLive(first.runs, nil), &analysis.Live{})
		r.Live.Seen = slices.Insert(r.Live.Seen, 0, fmt.Sprintf("The first run was stopped after %s.", seconds(first.Wall)))
	} else {
		r.Live = analysis.DescribeLive(first.runs, first.exit)
	}
	for i, f := range r.Findings {
		if f.Severity != analysis.Info && !slices.ContainsFunc(s.suspects, func(x *suspect) bool { return x.finding == i }) {
			s.suspects = append(s.suspects, &suspect{finding: i, Experiment: analysis.Experiment{
				Finding: f.ID, Outcome: analysis.OutcomeNotTested, Reason: s.whyUntested(f, first),
			}})
		}
	}
	s.explanation.Experiments = []analysis.Experiment{}
	for _, x := range s.suspects {
		x.Measurement = x.pairs.measurement()
		if x.isOpen() {
			x.Reason = s.whyUndecided(x)
		}
		s.annotate(x)
		e := x.Experiment
		e.Changes = x.allChanges()
		s.explanation.Experiments = append(s.explanation.Experiments, e)
	}
	if len(s.together) > 0 {
		s.explanation.Together = new(s.together.measurement())
	}
	r.Verdict, r.Explanation, r.Exhibits = s.verdict(first), &s.explanation, append(s.exhibits(), r.Exhibits...)
	var proven, rest []analysis.Finding
	for _, f := range r.Findings {
		if f.Confidence == analysis.Proven {
			proven = append(proven, f)
		} else {
			rest = append(rest, f)
		}
	}
	copy(r.Findings, append(proven, rest...))
	r.Sort()
}

func (s *study) whyUntested(f analysis.Finding, first *trial) string {
	if first.failed() {
		return "the command " + first.exit.String()
	}
	if i := slices.IndexFunc(s.suspects, func(x *suspect) bool { return x.remedy != nil && x.remedy.isFor(f) }); i >= 0 {
		return fmt.Sprintf("it has the same remedy as the finding %s above", s.suspects[i].Finding)
	}
	return cmp.Or(untestable[f.ID], "no change to a run is known that would remove it")
}

func (s *study) whyUndecided(x *suspect) string {
	pairs := words.Count(x.Pairs, "pair") + " of runs"
	switch {
	case s.explanation.Interrupted:
		return "it was interrupted after " + pairs
	case x.Pairs == slices.Max(looks):
		return "the timings vary too much to tell from " + pairs
	}
	return "the budget ended after " + pairs + "; raise --budget, or shorten the job"
}

// annotate puts the outcome at the head of the finding's evidence.
func (s *study) annotate(x *suspect) {
	f := &s.report.Findings[x.finding]
	lines := []string{x.sentence()}
	if changes := x.allChanges(); len(changes) > 0 {
		lines = append(lines, "The change: "+strings.Join(changes, "; ")+".")
	}
	if x.Pairs > 0 {
		lines = append(lines, fmt.Sprintf("Measured in %s of runs, by %s. The ranks showed the change in %d of them.",
			words.Count(x.Pairs, "pair"), x.pairs.describeMeasure(), x.Confirmed))
	}
	f.Evidence = append(lines, f.Evidence...)
	switch x.Outcome {
	case analysis.OutcomeProven:
		f.Confidence, f.Speedup = analysis.Proven, x.Speedup
		if f.Severity == analysis.Info {
			f.Severity = analysis.Warning
		}
		if f.Fix = cmp.Or(x.fix, f.Fix); len(x.Changes) > 0 {
			f.Fix = capital(strings.Join(x.Changes, ", and ")) + "."
		}
	case analysis.OutcomeCleared:
		// Tuning answers a symptom, which is still there when one of its possible causes is cleared.
		if !x.remedy.tunes {
			f.Severity = analysis.Info
		}
	}
}

// allChanges adds to those of the command the moving of the ranks.
func (x *suspect) allChanges() []string {
	if x.masks == nil {
		return x.Changes
	}
	var cpus []string
	for _, rank := range slices.Sorted(maps.Keys(x.masks)) {
		cpus = append(cpus, x.masks[rank].String())
	}
	return append(slices.Clip(x.Changes), "bind this host's ranks to CPUs "+strings.Join(cpus, ":"))
}

// sentence says what became of a suspect.
func (x *suspect) sentence() string {
	switch x.Outcome {
	case analysis.OutcomeProven:
		return x.remedy.action + " " + gain(x.Measurement) + "."
	case analysis.OutcomeCleared:
		return fmt.Sprintf("Cleared: %s did not help (speedup %s).", lower(x.remedy.action), speedup(x.Measurement))
	case analysis.OutcomeNoEffect:
		return fmt.Sprintf("%s did not take effect: %s.", x.remedy.action, x.Reason)
	case analysis.OutcomeNotTested:
		return "Not tested: " + x.Reason + "."
	}
	return fmt.Sprintf("Undecided whether %s helps: %s.", lower(x.remedy.action), x.Reason)
}

// verdict gives the proofs with their fixes, or else what became of the suspects.
func (s *study) verdict(first *trial) string {
	var proofs, fixes, others []string
	for _, x := range s.suspects {
		f := s.report.Findings[x.finding]
		if x.Outcome == analysis.OutcomeProven {
			proofs, fixes = append(proofs, x.cause+" "+x.sentence()), append(fixes, lower(f.Fix))
		} else {
			others = append(others, fmt.Sprintf("%s (%s)", f.ID, strings.TrimPrefix(x.Remedy+": "+string(x.Outcome), ": ")))
		}
	}
	if together := s.explanation.Together; len(proofs) > 1 && together != nil && together.Speedup != nil {
		all := "all of them"
		if len(s.faults) == 2 {
			all = "both"
		}
		proofs = append(proofs, fmt.Sprintf("Each was measured with the rest fixed; fixing %s %s.", all, gain(*together)))
	}
	switch {
	case first.failed():
		return fmt.Sprintf("The command %s, so it was not run again and nothing is proven.", first.exit)
	case len(s.suspects) == 0 && first.Stopped:
		return fmt.Sprintf("Nothing to prove: the job's first %s showed no suspect. A larger --budget would watch it for longer.", seconds(first.Wall))
	case len(s.suspects) == 0:
		return "Nothing to prove: the job showed no suspect, so it was not run again."
	case len(proofs) == 0 && len(s.suspects) == 1:
		x := s.suspects[0]
		return "Nothing was proven. " + firstSentence(s.report.Findings[x.finding].Summary) + " " + x.sentence()
	case len(proofs) == 0:
		return "Nothing was proven. Suspects: " + strings.Join(others, ", ") + "."
	}
	// A fix ends the text, since it may end in something to copy.
	return strings.Join(proofs, " ") + " Fix: " + strings.Join(fixes, " Also ")
}

// gain is the predicate of a sentence about a change.
func gain(m analysis.Measurement) string {
	format := "made the job %s faster"
	if m.Measure == analysis.FirstRow {
		format = "made the job reach its first row %s sooner"
	}
	if m.AtLeast {
		return fmt.Sprintf(format+" (95%%; the slow runs were stopped)", speedup(m))
	}
	return fmt.Sprintf(format+" (95%%: %s-%sx)", figure(m.Speedup.Estimate)+"x", figure(m.Speedup.Low), figure(m.Speedup.High))
}

func speedup(m analysis.Measurement) string {
	switch {
	case m.Speedup == nil:
		return ""
	case m.AtLeast:
		return "at least " + figure(m.Speedup.Low) + "x"
	}
	return fmt.Sprintf("%sx, 95%%: %s-%sx", figure(m.Speedup.Estimate), figure(m.Speedup.Low), figure(m.Speedup.High))
}

func (c comparison) soFar() string {
	s := c.sample()
	estimate := figure(math.Exp(stat.Mean(s.logs, nil))) + "x so far"
	switch {
	case s.overstated:
		return "changed runs had to be stopped"
	case s.understated:
		return "over " + estimate
	}
	return estimate
}

func (c comparison) describeMeasure() string {
	switch c.measure() {
	case analysis.FirstRow:
		return "the time until the table's first row, which the slow runs did not reach"
	case analysis.WallTime:
		return "wall time, start-up included"
	}
	return "the job's own table: the geometric mean over the rows that both runs of a pair reached"
}

// figure writes a ratio with no more digits than it can have.
func figure(ratio float64) string {
	decimals := 0
	if ratio < 2 {
		decimals = 2
	} else if ratio < 10 {
		decimals = 1
	}
	return strconv.FormatFloat(ratio, 'f', decimals, 64)
}

func seconds(d time.Duration) string { return words.Time(float64(d.Microseconds())) }

func firstSentence(text string) string {
	sentence, _, _ := strings.Cut(text, ". ")
	return strings.TrimSuffix(sentence, ".") + "."
}

func capital(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

func lower(text string) string { return strings.ToLower(text[:1]) + text[1:] }
