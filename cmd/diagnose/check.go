package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"example.com/osubench/analysis"
	"example.com/osubench/benchmarks/result"
	"example.com/osubench/runtime/topo"
)

type flags struct {
	format   string
	out      string
	topology string
	nodes    int
	pid      int
	duration time.Duration
}

func (f *flags) register(root *cobra.Command) {
	set := root.PersistentFlags()
	set.StringVar(&f.format, "format", "table", "write the report as `table|markdown|json`")
	set.StringVar(&f.out, "out", "", "also write report.md and its pictures into `DIR`")
	set.StringVar(&f.topology, "topology", "", "`PATH` of the host's lscpu output or hwloc XML, or of a folder holding sys/")
	set.IntVar(&f.nodes, "nodes", 0, "a table that names no hosts covers `N` of them")
	set.IntVar(&f.pid, "pid", 0, "watch the running job whose launcher or rank is process `N`")
	set.DurationVar(&f.duration, "duration", 2*time.Second, "watch running jobs for this `TIME`")
}

// options checks the flags that every command has.
func (f *flags) options(cmd *cobra.Command) (analysis.Options, error) {
	if cmd.Flags().Changed("nodes") && f.nodes < 1 {
		return analysis.Options{}, fmt.Errorf("--nodes %d is not a number of hosts; type --nodes 1 or more", f.nodes)
	}
	if err := f.checkOutput(); err != nil {
		return analysis.Options{}, err
	}
	machine, err := loadMachine(f.topology)
	return analysis.Options{Machine: machine, Nodes: f.nodes, Pictures: f.out != ""}, err
}

// check gathers the evidence that args name, runs detectors on it and writes the report.
func check(cmd *cobra.Command, f *flags, args []string, detectors []analysis.Detector) error {
	return checkFrom(cmd, f, detectors, func() (*evidence, error) { return collect(cmd, f, args, detectors) })
}

// checkFrom is check on any evidence. There is none if another process is to report.
func checkFrom(cmd *cobra.Command, f *flags, detectors []analysis.Detector, gather func() (*evidence, error)) error {
	options, err := f.options(cmd)
	if err != nil {
		return err
	}
	found, err := gather()
	if err != nil || found == nil {
		return err
	}
	if found.noJob {
		detectors = slices.DeleteFunc(slices.Clone(detectors), func(d analysis.Detector) bool { return d.Topic == analysis.Binding })
	}
	report, err := analysis.Analyze(found.runs, detectors, options)
	if err != nil {
		return err
	}
	report.Live = analysis.DescribeLive(found.runs, found.exit)
	return f.publish(report)
}

func loadMachine(path string) (result.Host, error) {
	if path == "" {
		return result.Host{}, nil
	}
	t, err := topo.Load(path)
	if err != nil {
		return result.Host{}, fmt.Errorf("--topology: %w", err)
	}
	return result.NewHost("", t), nil
}
