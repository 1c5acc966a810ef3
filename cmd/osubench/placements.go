package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"example.com/osubench/benchmarks"
	"example.com/osubench/cmd/internal/flagvalue"
	"example.com/osubench/cmd/internal/launchflags"
	"example.com/osubench/runtime/launch/hostfile"
	"example.com/osubench/runtime/mpi"
)

// A workload is a benchmark as placements runs it. Those between two ranks run on as many pairs as there are.
type workload struct {
	benchmark        string
	size, iterations int
}

var workloads = map[string]workload{
	"stencil":   {"stencil", 0, 1000},
	"latency":   {"multi_lat", 8, 1000},
	"bw":        {"mbw_mr", 64 << 10, 30},
	"allgather": {"allgather", 1 << 10, 1000},
}

func newPlacementsCommand() *cobra.Command {
	const defaultRanks, defaultLaunches, defaultGrid = 8, 9, 512
	var f launchflags.Flags
	name, config := "stencil", benchmarks.DefaultConfig()
	cmd := &cobra.Command{
		Use: "placements [flags]", GroupID: jobGroup,
		Short: "One workload on 1, 2 and 4 nodes, with and without checkpointing",
		Example: `  osubench placements -np 8 --json placements.json && diagnose placements.json
  osubench placements -np 32 -hosts node[01-04] --benchmark allgather`,
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("placements takes only flags; for a workload write --benchmark %q", args[0])
			}
			w, all := workloads[name], benchmarks.All()
			config.Iterations = cmp.Or(config.Iterations, w.iterations)
			config.Steps, config.Sizes = config.Iterations, cmp.Or(config.Sizes, benchmarks.Sizes{Min: w.size, Max: w.size})
			f.Ranks = cmp.Or(f.Ranks, defaultRanks)
			r, err := f.NewRunner()
			var hosts []hostfile.Host
			if err == nil && !mpi.Launched() {
				if hosts, err = f.FindHosts(); err == nil {
					r.Request, err = f.Request(hosts, launchflags.FillSlots)
				}
			}
			if err != nil {
				return err
			}
			return r.Placements(all[slices.IndexFunc(all, func(b *benchmarks.Benchmark) bool { return b.Name == w.benchmark })], &config, hosts)
		},
	}
	// The experiment itself varies what the other launch flags set.
	flags := cmd.Flags()
	f.RegisterOnly(flags, "np", "hosts", "hostfile", "ssh", "iface", "bind", "bind-level", "env", "launches", "json")
	f.Runner.Launches, config.Grid = defaultLaunches, defaultGrid
	flags.Lookup("np").Usage = fmt.Sprintf("number of ranks (default %d)", defaultRanks)
	flags.Lookup("launches").DefValue, flags.Lookup("launches").Usage = fmt.Sprint(defaultLaunches), "start each variant so many times"
	flags.Var(flagvalue.OneOf(&name, "stencil", "latency", "bw", "allgather"), "benchmark", "the workload")
	flags.VarP(&config.Sizes, "message-size", "m", "sizes in bytes, but for stencil")
	flags.VarP(flagvalue.Bounded(&config.Iterations, 1, benchmarks.MaxIterations), "iterations", "i", "timed iterations, or steps")
	flags.Var(flagvalue.Bounded(&config.Grid, 4, benchmarks.MaxGrid), "grid", "cells along each side, for stencil")
	return cmd
}
