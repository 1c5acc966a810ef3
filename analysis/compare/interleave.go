package compare

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"example.com/osubench/analysis"
	"example.com/osubench/analysis/capture"
	"example.com/osubench/analysis/observe"
	"example.com/osubench/analysis/reading"
	"example.com/osubench/benchmarks/result"
	"example.com/osubench/internal/words"
)

// A Job runs the command of one side once.
type Job func() (*capture.Outcome, error)

// Command returns the job that runs argv. If that fails, the end of what it printed is written to log.
// The end of ctx stops it.
func Command(ctx context.Context, argv []string, log io.Writer) Job {
	return func() (*capture.Outcome, error) {
		var stdout, stderr tail
		cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
		cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // a launcher then ends its ranks
		cmd.Stdout, cmd.Stderr = &stdout, &stderr
		outcome, err := capture.Run(cmd, observe.Unwatched)
		if ctx.Err() != nil {
			return nil, errors.New("it was interrupted, and nothing is compared")
		}
		if err == nil && outcome.Exit.Status != 0 {
			_, _ = log.Write(slices.Concat(stdout, stderr))
			err = fmt.Errorf("it %s", outcome.Exit)
		}
		return outcome, err
	}
}

// A tail keeps the last lines written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const kept = 4 << 10
	if *t = append(*t, p...); len(*t) > kept {
		*t = (*t)[len(*t)-kept:]
		*t = (*t)[bytes.IndexByte((*t)[:kept-1], '\n')+1:]
	}
	return len(p), nil
}

// Interleave runs the jobs in pairs, so that both meet the same machine, and reports on them. If so many
// pairs leave it unable to tell, it runs as many again, once. It calls progress before each pair.
func Interleave(base, next Job, pairs int, options Options, progress func(pair, of int)) (*analysis.Report, error) {
	c := &comparison{base: &Side{}, next: &Side{}, threshold: options.Threshold, interleaved: true}
	if err := c.runPairs(base, next, pairs, progress); err != nil {
		return nil, err
	}
	if pairs >= fewestLaunches && c.outcome() == analysis.CannotTell {
		if err := c.runPairs(base, next, 2*pairs, progress); err != nil {
			return nil, err
		}
		c.next.notes = append(c.next.notes, fmt.Sprintf("The first %s a side could not tell, so as many again were run.", words.Count(pairs, "launch")))
	}
	return c.report(options.Checks)
}

// runPairs brings the pairs up to total and judges them. The order within a pair alternates, which cancels a steady drift.
func (c *comparison) runPairs(base, next Job, total int, progress func(pair, of int)) error {
	for pair := c.base.launches + 1; pair <= total; pair++ {
		progress(pair, total)
		turns := []struct {
			name string
			job  Job
			side *Side
		}{{"base", base, c.base}, {"new", next, c.next}}
		if pair%2 == 0 {
			slices.Reverse(turns)
		}
		for _, turn := range turns {
			outcome, err := turn.job()
			if err != nil {
				return fmt.Errorf("launch %d of the %s command failed: %w", pair, turn.name, err)
			}
			turn.side.addOutcome(outcome, fmt.Sprintf("Launch %d of the %s command", pair, turn.name))
		}
		// Commands with nothing in common are refused before the long wait.
		if pair == 1 || pair == total {
			if err := c.judge(); err != nil {
				return err
			}
		}
	}
	return nil
}

// addOutcome takes one run of a command as one launch, however many jobs it started.
func (s *Side) addOutcome(outcome *capture.Outcome, name string) {
	var readings []reading.Reading
	hasTable := false
	for _, run := range outcome.Runs {
		for _, launch := range run.Launches {
			// The commands may run programs of different names, whose own wall times would not line up.
			if usable := s.usable(run, &launch, name); len(launch.Series) > 0 {
				readings, hasTable = append(readings, usable...), true
			}
		}
	}
	if !hasTable {
		wall := result.Point{Value: float64(outcome.Wall) / float64(time.Microsecond)}
		readings = reading.Of(&result.Launch{Series: []result.Series{{Benchmark: reading.WallTime, Unit: result.Microseconds, Points: []result.Point{wall}}}})
	}
	s.runs = append(s.runs, outcome.Runs...)
	s.add(readings)
}
