package main

import (
	"fmt"
	"math"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.com/osubench/benchmarks"
	"example.com/osubench/cmd/internal/flagvalue"
	"example.com/osubench/cmd/internal/launchflags"
	"example.com/osubench/runtime/launch"
	"example.com/osubench/runtime/mpi"
)

func newBenchmarkCommand(b *benchmarks.Benchmark, withFlags bool) *cobra.Command {
	cmd := &cobra.Command{Use: b.Name, Aliases: []string{"osu_" + b.Name}, GroupID: benchmarkGroup, Short: b.Summary}
	var f launchflags.Flags
	var version bool
	config := benchmarks.DefaultConfig()
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if version {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), b.Title())
			return err
		}
		for _, arg := range args {
			// OSU takes these to say where buffers are, and ignores them when built without GPUs.
			if arg != "D" && arg != "H" {
				return fmt.Errorf("%s takes only flags, not %q; type %s --help for them", b.Name, arg, cmd.CommandPath())
			}
		}
		r, err := f.NewRunner()
		if err == nil && !mpi.Launched() { // a rank has been placed, and its host may lack the hostfile
			err = f.Place(b.DefaultRanks)
		}
		if err != nil {
			return err
		}
		return r.Benchmark(b, &config)
	}
	if withFlags {
		cmd.Example = fmt.Sprintf("  osubench %s -np 2\n  osubench %[1]s --launches 10 --json %[1]s.json", b.Name)
		f.Register(cmd.Flags())
		if b.Operation() != "" {
			f.RegisterAlgorithm(cmd.Flags(), b.Operation())
		}
		registerOptions(cmd.Flags(), b.Options, &config)
		cmd.Flags().BoolVarP(&version, "version", "v", false, "print the title line")
	}
	return cmd
}

func registerOptions(flags *pflag.FlagSet, options benchmarks.Option, c *benchmarks.Config) {
	has := func(o benchmarks.Option) bool { return options&o != 0 }
	if has(benchmarks.Sized) {
		flags.VarP(&c.Sizes, "message-size", "m", "sizes in bytes, doubling")
		flags.VarP(flagvalue.OneOf(&c.Type, benchmarks.Types()...), "type", "T", "element type")
		flags.Var(flagvalue.Toggle(&c.SharedBuffers, "go", "shared"), "buffers", "ordinary slices, or mpi.Alloc")
		flags.VarP(flagvalue.Bounded(&c.ValidationWarmup, 0, 10), "validation-warmup", "u", "untimed repeats in each iteration under -c")
	}
	if has(benchmarks.Sized | benchmarks.Flooding | benchmarks.Gridded) {
		flags.BoolVarP(&c.Validate, "validation", "c", false, "check the data that is received")
	}
	if has(benchmarks.Iterated) {
		flags.VarP(flagvalue.Bounded(&c.Iterations, 1, benchmarks.MaxIterations), "iterations", "i", "timed iterations at every size")
		flags.VarP(flagvalue.Bounded(&c.Warmup, 0, benchmarks.MaxIterations), "warmup", "x", "untimed iterations at every size")
		flags.VarPF(&c.Percentiles, "tail-lat", "z", "add percentiles; attach a list as in -z50,95").NoOptDefVal = benchmarks.DefaultPercentiles
	}
	if has(benchmarks.Full) {
		flags.BoolVarP(&c.Full, "full", "f", false, "add the fastest and slowest rank's mean, and more")
	}
	if has(benchmarks.Touched) {
		flags.BoolVar(&c.Touch, "touch", false, "on the clock, write a byte of every 64 before sending and read one after receiving")
	}
	if has(benchmarks.Windowed) {
		flags.VarP(flagvalue.Bounded(&c.Window, 1, benchmarks.MaxWindow), "window-size", "W", "messages in flight")
		flags.VarP(flagvalue.Toggle(&c.BufferPerSlot, "single", "multiple"), "buffer-num", "b", "one buffer, or one for each message in flight")
	}
	if has(benchmarks.Paired) {
		flags.VarP(flagvalue.Bounded(&c.Pairs, 1, launch.MaxRanks/2), "num-pairs", "p", "pairs that take part (default all)")
		flags.VarP(flagvalue.Toggle(&c.HideRate, "1", "0"), "print-rate", "R", "show the message rate")
	}
	if has(benchmarks.Rooted) {
		flags.VarP(&c.Root, "root-rank", "k", "the root")
	}
	if has(benchmarks.InPlace) {
		flags.BoolVarP(&c.InPlace, "in-place", "l", false, "use one buffer for input and output")
	}
	if has(benchmarks.NonBlocking) {
		flags.VarP(flagvalue.Bounded(&c.TestCalls, 0, 1_000_000), "num-test-calls", "t", "calls of Test during the computation")
	}
	if has(benchmarks.Flooding) {
		flags.VarP(flagvalue.Bounded(&c.Messages, 1, math.MaxInt32), "iterations", "i", "messages from each sender")
		flags.VarP(flagvalue.Bounded(&c.MessageSize, 0, 1<<30), "message-size", "m", "bytes in a message")
		flags.DurationVar(&c.Delay, "delay", c.Delay, "the receiver's work for each message")
		flags.BoolVar(&c.Synchronous, "ssend", false, "use synchronous sends")
	}
	if has(benchmarks.Gridded) {
		flags.Var(flagvalue.Bounded(&c.Grid, 4, benchmarks.MaxGrid), "grid", "cells along each side")
		flags.VarP(flagvalue.Bounded(&c.Steps, 1, benchmarks.MaxIterations), "iterations", "i", "steps")
	}
}
