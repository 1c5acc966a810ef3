package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"example.com/osubench/analysis"
	"example.com/osubench/analysis/compare"
)

const maxComparedLaunches = 1000

type compareFlags struct {
	threshold string
	launches  int
	run       bool
}

func newCompareCommand(f *flags) *cobra.Command {
	var own compareFlags
	cmd := &cobra.Command{
		Use:   "compare [flags] {BASE NEW | -- BASE COMMAND -- NEW COMMAND | --run 'BASE COMMAND' 'NEW COMMAND'}",
		Short: "Tell whether a new build, library or kernel is slower than the old",
		Long: `Tell whether a new build, library or kernel is slower than the old.

BASE and NEW are each a file or a folder of files: result files, or saved output of the OSU
or Intel benchmarks. Each launch, or each printed table, is one repeat. A side needs at least 5.

Given two commands, compare runs them in turn, which is the sound way on a shared machine.
It compares the tables that they print, or else their wall time.

Exits 0 with no regression; 1 with one, when it cannot tell, or when the new side failed or
lacks rows; and 2 on bad usage or input, or when a command fails.`,
		Example: `  diagnose compare a.json b.json --out report
  diagnose compare logs/before logs/after --threshold 10%
  diagnose compare --launches 10 -- old/osubench latency -- new/osubench latency
  diagnose compare --run 'mpiexec -np 2 ./osu_bw' 'UCX_TLS=tcp mpiexec -np 2 ./osu_bw'`,
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			checks, err := f.options(cmd)
			if err != nil {
				return err
			}
			threshold, err := parseThreshold(own.threshold)
			if err != nil {
				return err
			}
			report, err := own.compare(cmd, args, compare.Options{Threshold: threshold, Checks: checks})
			if err != nil {
				return err
			}
			return f.publish(report)
		},
	}
	cmd.Flags().StringVar(&own.threshold, "threshold", "5%", "the least slowdown that counts, in `PERCENT`")
	cmd.Flags().IntVar(&own.launches, "launches", 10, "run each command `N` times, and as many again if that cannot tell")
	cmd.Flags().BoolVar(&own.run, "run", false, "BASE and NEW are commands for sh")
	return cmd
}

// parseThreshold refuses a bare 0.05, which could mean either 5% or 0.05%.
func parseThreshold(text string) (float64, error) {
	number, hasSign := strings.CutSuffix(text, "%")
	switch percent, err := strconv.ParseFloat(number, 64); {
	case err != nil || !(percent >= 0 && percent < 1000):
		return 0, fmt.Errorf("--threshold %s is not a percentage from 0 to below 1000; type --threshold 5%% or the like", text)
	case !hasSign && percent > 0 && percent < 1:
		return 0, fmt.Errorf("--threshold %s could mean two things; type %.6g%% or %s%%", text, 100*percent, text)
	default:
		return percent / 100, nil
	}
}

func (f *compareFlags) compare(cmd *cobra.Command, args []string, options compare.Options) (*analysis.Report, error) {
	switch dash := cmd.ArgsLenAtDash(); {
	case cmd.Flags().Changed("pid") || cmd.Flags().Changed("duration"):
		return nil, errors.New("compare watches no running job; leave out --pid and --duration")
	case dash == 0 && !f.run:
		split := slices.Index(args, "--")
		if split < 1 || split == len(args)-1 || slices.Contains(args[split+1:], "--") {
			return nil, errors.New("give two commands, as in -- BASE COMMAND -- NEW COMMAND; if one holds -- itself, quote them: --run 'BASE COMMAND' 'NEW COMMAND'")
		}
		return f.interleave(cmd.Context(), args[:split], args[split+1:], options)
	case len(args) != 2:
		return nil, errors.New("give two sides: two files or folders, or -- BASE COMMAND -- NEW COMMAND; put the repeats of a side in one folder")
	case f.run:
		return f.interleave(cmd.Context(), []string{"sh", "-c", args[0]}, []string{"sh", "-c", args[1]}, options)
	case cmd.Flags().Changed("launches"):
		return nil, errors.New("--launches is for commands, and files hold their own launches; add --run if the two sides are commands")
	}
	if isSameFile(args[0], args[1]) {
		return nil, fmt.Errorf("both sides are %s, so no regression could show; give the base and the new results", args[0])
	}
	var sides [2]*compare.Side
	for i, path := range args {
		if path == "-" {
			return nil, errors.New("compare does not read standard input; give a file, or <(COMMAND) in bash")
		}
		var err error
		if sides[i], err = compare.Read(path); err != nil {
			return nil, err
		}
	}
	return compare.Compare(sides[0], sides[1], options)
}

func (f *compareFlags) interleave(ctx context.Context, base, next []string, options compare.Options) (*analysis.Report, error) {
	if f.launches < 1 || f.launches > maxComparedLaunches {
		return nil, fmt.Errorf("--launches %d is not from 1 to %d; type --launches 10 or the like", f.launches, maxComparedLaunches)
	}
	ctx, stop := untilInterrupted(ctx)
	defer stop()
	ending := "\n"
	if term.IsTerminal(int(os.Stderr.Fd())) {
		const eraseLine = "\x1b[K"
		ending = "\r"
		defer fmt.Fprint(os.Stderr, eraseLine)
	}
	return compare.Interleave(compare.Command(ctx, base, os.Stderr), compare.Command(ctx, next, os.Stderr), f.launches, options, func(pair, of int) {
		fmt.Fprintf(os.Stderr, "diagnose: launch %d of %d of each command%s", pair, of, ending)
	})
}

// untilInterrupted turns the signals that end a process into the end of ctx, so that it can stop its job and clean up.
func untilInterrupted(ctx context.Context) (context.Context, context.CancelFunc) {
	ending := []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		ending = append(ending, syscall.SIGHUP)
	}
	return signal.NotifyContext(ctx, ending...)
}
