package experiment

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"time"

	"example.com/osubench/analysis"
	"example.com/osubench/analysis/capture"
	"example.com/osubench/analysis/observe"
	"example.com/osubench/benchmarks/result"
)

// A trial is one run of the command.
type trial struct {
	observe.Supervision
	runs   []*result.Run
	exit   *analysis.Exit
	report *analysis.Report
	table  table
	// firstRow is 0 if no row was printed.
	firstRow time.Duration
}

func (t *trial) failed() bool { return !t.Stopped && t.exit.Status != 0 }

// tool names the MPI, or is empty.
func (t *trial) tool() (name string) {
	for _, run := range t.runs {
		name = cmp.Or(name, run.Source.Tool)
	}
	return name
}

// launch returns the first whose ranks are known, or an empty one.
func (t *trial) launch() *result.Launch {
	for _, run := range t.runs {
		if i := slices.IndexFunc(run.Launches, func(l result.Launch) bool { return len(l.Ranks) > 0 }); i >= 0 {
			return &run.Launches[i]
		}
	}
	return &result.Launch{}
}

// errOver ends the experiments when the budget is spent or the user interrupts.
var errOver = errors.New("no more runs")

// run runs the command with a change, for at most limit. output may be nil.
func (s *study) run(ctx context.Context, c change, limit time.Duration, output io.Writer) (*trial, error) {
	if ctx.Err() != nil {
		return nil, errOver
	}
	folder, err := os.MkdirTemp(s.folder, "run-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	cmd, _, err := merge(c, divert(folder)).apply(s.Command, folder)
	if err != nil {
		return nil, err
	}
	stdin, release, err := s.input()
	if err != nil {
		return nil, err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, output, output
	orders := observe.Orders{
		Limit: limit, Masks: c.masks, Variables: append(knobs(), slices.Collect(maps.Keys(c.variables))...),
		Veto: func(variables map[string]string) error { return checkDiverted(variables, folder) },
	}
	t := &trial{}
	s.explanation.Runs++
	outcome, err := capture.Run(cmd, func(cmd *exec.Cmd) (runs []*result.Run, err error) {
		runs, t.Supervision, err = s.Host.Supervise(ctx, cmd, orders)
		return runs, err
	})
	if err := errors.Join(err, t.Vetoed, release()); err != nil {
		return nil, err
	}
	t.runs, t.exit, t.table = outcome.Runs, outcome.Exit, tableOf(outcome.Runs)
	if !outcome.FirstRow.IsZero() {
		t.firstRow = max(outcome.FirstRow.Sub(t.Start), time.Microsecond)
	}
	for _, run := range t.runs { // for ranks on other hosts, which osubench records
		maps.Copy(t.Variables, run.Source.Env)
	}
	t.report, err = analysis.Analyze(t.runs, analysis.Detectors, s.Options)
	return t, err
}

// rerun is [study.run] for all runs but the first. One that was cut off by the end of all runs counts for nothing.
func (s *study) rerun(ctx context.Context, c change, limit time.Duration) (*trial, error) {
	t, err := s.run(ctx, c, limit, nil)
	if err == nil && t.Stopped && ctx.Err() != nil {
		return nil, errOver
	}
	return t, err
}

// timings returns the little of t that a pair needs, so that the rest can be freed.
func (t *trial) timings() *trial {
	return &trial{Supervision: t.Supervision, table: t.table, firstRow: t.firstRow}
}

// shows reports whether the run has a finding that was seen, and not only guessed from its timings.
func (t *trial) shows(id string) bool {
	return slices.ContainsFunc(t.report.Findings, func(f analysis.Finding) bool { return f.ID == id && f.Confidence == analysis.Observed })
}
