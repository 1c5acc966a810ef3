// Package experiment proves what slows a job: it removes each suspect in turn, and reruns
// the command with and without it. A way of removing one is a remedy in the list remedies.
// See docs/diagnose-explain.md.
package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"example.com/osubench/analysis"
	"example.com/osubench/analysis/observe"
)

// A Job is a command to explain.
type Job struct {
	Command []string
	// Budget is the time for all runs.
	Budget  time.Duration
	Host    *observe.Host
	Options analysis.Options
	// Stdin, if set, is repeated to every run.
	Stdin *os.File
	// Output gets what the first run prints.
	Output io.Writer
	// Progress gets a line for each step.
	Progress func(line string)
}

// The shares of the budget that a run may take.
const (
	firstShare = 15 // the first need only show the suspects
	runShare   = 9  // it and the fewest pairs that can prove anything then fit
	longShare  = 30 // past this, twice as slow is slow enough
	shortShare = 40 // no run is cut shorter for being slow
)

// A study is the work on one job.
type study struct {
	Job
	folder string
	input  input
	// report starts as that of the first run.
	report      *analysis.Report
	explanation analysis.Explanation
	// suspects has all of them, and faults those that are removed together.
	suspects, faults []*suspect
	together         comparison
}

// A suspect is a finding under test by one remedy.
type suspect struct {
	analysis.Experiment
	treatment
	remedy *remedy
	// finding is an index into the report's.
	finding int
	pairs   comparison
}

func (x *suspect) isOpen() bool { return x.Outcome == analysis.OutcomeUndecided && x.Reason == "" }

func changesOf(suspects []*suspect) (changes []change) {
	for _, x := range suspects {
		changes = append(changes, x.change)
	}
	return changes
}

// Explain runs the job and tests its suspects. If ctx ends, it reports what it has.
func Explain(ctx context.Context, job Job) (*analysis.Report, error) {
	start := time.Now()
	folder, err := os.MkdirTemp("", "diagnose-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	s := &study{Job: job, input: replay(job.Stdin)}
	if s.folder, err = filepath.Abs(folder); err != nil {
		return nil, err
	}
	budgeted, cancel := context.WithTimeout(ctx, job.Budget-min(observe.StopGrace, job.Budget/4))
	defer cancel()

	first, err := s.run(budgeted, change{}, job.Budget/firstShare, job.Output)
	if err != nil {
		return nil, err
	}
	s.report = first.report
	switch {
	case len(first.runs) == 0 && first.Stopped:
		return nil, fmt.Errorf("%s was stopped after %s, before it had started an MPI rank on this host or printed a table; "+
			"if it needs longer, raise --budget", job.Command[0], seconds(first.Wall))
	case len(first.runs) == 0:
		return nil, fmt.Errorf("%s %s; no MPI rank was seen on this host, and nothing that it printed was recognised", job.Command[0], first.exit)
	case first.failed() && s.report.Problems() == 0:
		return nil, fmt.Errorf("%s %s; only a job that works can be timed", job.Command[0], first.exit)
	case !first.failed():
		if err := s.investigate(budgeted, first); err != nil && !errors.Is(err, errOver) {
			return nil, err
		}
	}
	s.explanation.Seconds, s.explanation.Interrupted = time.Since(start).Seconds(), ctx.Err() != nil
	s.conclude(first)
	return s.report, nil
}

// investigate tests the faults together, and then each piece of tuning on the job as those have left it.
func (s *study) investigate(ctx context.Context, first *trial) error {
	latest := first
	var tunings []*suspect
	for _, r := range remedies {
		x := s.suspect(r, latest)
		switch {
		case x == nil || !x.isOpen():
		case r.tunes:
			tunings = append(tunings, x)
		default:
			// The next remedy looks at the job without this fault, which may have hidden another.
			changed, err := s.try(ctx, x, s.faults)
			if err != nil && !errors.Is(err, errOver) {
				return err
			}
			if changed != nil {
				latest, s.faults = changed, append(s.faults, x)
			}
		}
	}
	if len(s.faults) > 0 {
		if err := s.compare(ctx, nil, s.faults, s.limitWithFault(first, latest), len(tunings)); err != nil {
			return err
		}
	}
	for i, x := range tunings {
		cured := slices.DeleteFunc(slices.Clone(s.suspects), func(x *suspect) bool { return x.Outcome != analysis.OutcomeProven })
		changed, err := s.try(ctx, x, cured)
		if changed != nil {
			err = s.compare(ctx, cured, []*suspect{x}, s.Budget/runShare, len(tunings)-i-1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// suspect returns what a run gives a remedy to work on, or nil.
func (s *study) suspect(r *remedy, t *trial) *suspect {
	var f analysis.Finding
	found := false
	// A fault of the first run stays a suspect even if a later run is too brief to show it.
	for _, findings := range [][]analysis.Finding{s.report.Findings, t.report.Findings} {
		if i := slices.IndexFunc(findings, r.isFor); i >= 0 && !found {
			f, found = findings[i], true
		}
	}
	if !found && r.hunch != nil {
		f, found = r.hunch(s, t)
		f.Severity, f.Confidence = analysis.Info, cmp.Or(f.Confidence, analysis.Suspected)
	}
	if !found {
		return nil
	}
	x := &suspect{remedy: r, Experiment: analysis.Experiment{Finding: f.ID, Remedy: r.name, Outcome: analysis.OutcomeUndecided}}
	if x.finding = slices.IndexFunc(s.report.Findings, func(g analysis.Finding) bool { return g.Summary == f.Summary }); x.finding < 0 {
		x.finding, s.report.Findings = len(s.report.Findings), append(s.report.Findings, f)
	}
	s.suspects = append(s.suspects, x)
	var err error
	if x.treatment, err = r.plan(s, t, f); err != nil {
		x.Outcome, x.Reason = analysis.OutcomeNotTested, err.Error()
		return x
	}
	x.cause, x.Changes = cmp.Or(x.cause, firstSentence(f.Summary)), s.describe(x.change)
	s.Progress(fmt.Sprintf("Suspect %s: %s", f.ID, x.cause))
	return x
}

// describe says what a change does to the command and its environment.
func (s *study) describe(c change) []string {
	_, done, _ := c.apply(s.Command, s.folder) // a failure shows when it is run
	return done
}

// try returns a run in which a suspect was removed on top of others, or nil if that cannot be done.
// The run is not measured: it was picked for how it went.
func (s *study) try(ctx context.Context, x *suspect, others []*suspect) (*trial, error) {
	const attempts = 2 // a brief job can end between two samples
	reason := "the ranks did not show it; something that diagnose cannot rewrite may undo it"
	for range attempts {
		s.Progress("Checking that the change takes effect: " + x.Remedy)
		t, err := s.rerun(ctx, merge(append(changesOf(others), x.change)...), s.Budget/runShare)
		switch {
		case err != nil:
			return nil, err
		case t.failed():
			reason = "with it, the command " + t.exit.String()
		case x.tookEffect(t):
			return t, nil
		}
	}
	x.Outcome, x.Reason = analysis.OutcomeNoEffect, reason
	return nil, nil
}

// limitWithFault is how long a run with a fault needs to show enough: some rows, or that it is several times slower.
func (s *study) limitWithFault(first, cured *trial) time.Duration {
	const several = 3
	enough := min(several*cured.Wall, max(2*cured.Wall, s.Budget/longShare))
	switch {
	case first.firstRow > 0:
		enough = max(cured.Wall, several*first.firstRow)
	case !first.Stopped:
		return s.Budget / runShare
	case cured.firstRow > 0:
		enough = several * cured.firstRow
	}
	return min(max(enough, s.Budget/shortShare), s.Budget/runShare)
}
