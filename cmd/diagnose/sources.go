package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/osubench/analysis"
	"example.com/osubench/analysis/importer"
	"example.com/osubench/analysis/observe"
	"example.com/osubench/benchmarks/result"
	"example.com/osubench/runtime/mpi"
	"example.com/osubench/runtime/topo"
)

type evidence struct {
	runs []*result.Run
	// exit is how the watched command ended, if there was one.
	exit *analysis.Exit
	// noJob means that the runs describe a host and nothing else.
	noJob bool
}

// with adds a run to evidence, which may be nil.
func (e *evidence) with(run *result.Run) *evidence {
	if e != nil {
		e.runs = append(e.runs, run)
	}
	return e
}

// collect gathers evidence from the source that the command line names.
// It returns nil in those copies under a launcher that leave the report to another.
func collect(cmd *cobra.Command, f *flags, args []string, detectors []analysis.Detector) (*evidence, error) {
	dash, hasPID := cmd.ArgsLenAtDash(), cmd.Flags().Changed("pid")
	switch {
	case f.duration <= 0:
		return nil, fmt.Errorf("--duration %s leaves no time to watch; type --duration 2s or the like", f.duration)
	case dash > 0, hasPID && len(args) > 0:
		return nil, errors.New("give one source: files, --pid N or -- COMMAND")
	case dash == len(args):
		return nil, fmt.Errorf("no command after --; type %s -- mpiexec -np 2 ./app", cmd.CommandPath())
	case dash < 0 && len(args) > 0:
		return readFiles(cmd, args)
	}
	host, err := observe.Open("/")
	if err != nil {
		return nil, fmt.Errorf("%w; live checks need /proc", err)
	}
	found := &evidence{}
	switch {
	case dash == 0:
		found, err = watchCommand(host, args, f.format == "json")
	case hasPID:
		found.runs, err = host.Job(f.pid, f.duration)
	case mpi.Launched():
		return gatherCopies(host, detectors)
	default:
		if err := mpi.CheckAlone(); err != nil {
			return nil, err
		}
		if found.runs = host.Jobs(f.duration); len(found.runs) == 0 {
			return probeHost(host, detectors)
		}
	}
	// No noise probe: it would disturb a job that still runs, and the ranks' own waits say more.
	if err == nil && len(found.runs[0].Launches) > 0 && found.runs[0].Launches[0].Watch != nil {
		found.runs[0].Hosts[0].Checkup = host.Checkup(topo.CPUSet{}, probesFor(detectors, topo.CPUSet{})).Checkup
	}
	return found, err
}

func probeHost(host *observe.Host, detectors []analysis.Detector) (*evidence, error) {
	allowed, err := topo.Affinity()
	if err != nil {
		return nil, err
	}
	run := &result.Run{Hosts: []result.Host{host.Checkup(allowed, probesFor(detectors, allowed))}}
	return &evidence{runs: []*result.Run{run}, noJob: true}, nil
}

// probesFor chooses the probes that detectors have a use for.
func probesFor(detectors []analysis.Detector, cpus topo.CPUSet) observe.Probes {
	covers := func(topic analysis.Topic) bool {
		return slices.ContainsFunc(detectors, func(d analysis.Detector) bool { return d.Topic == topic })
	}
	probes := observe.Probes{SharedMemory: covers(analysis.SharedMemory)}
	if covers(analysis.Jitter) {
		probes.Noise = cpus
	}
	return probes
}

func readFiles(cmd *cobra.Command, names []string) (*evidence, error) {
	var found evidence
	for _, name := range names {
		runs, err := readFile(cmd, name)
		if err != nil {
			return nil, err
		}
		found.runs = append(found.runs, runs...)
	}
	return &found, nil
}

func readFile(cmd *cobra.Command, name string) ([]*result.Run, error) {
	if name == "-" {
		return importer.Read("stdin", os.Stdin)
	}
	if err := checkNotMistyped(cmd, name); err != nil {
		return nil, err
	}
	return importer.ReadFile(name)
}

// checkNotMistyped is needed because the root takes files, so cobra cannot tell a mistyped command from one.
func checkNotMistyped(cmd *cobra.Command, name string) error {
	cmd.SuggestionsMinimumDistance = 2
	if _, err := os.Stat(name); errors.Is(err, fs.ErrNotExist) {
		if near := cmd.SuggestionsFor(name); len(near) > 0 {
			return fmt.Errorf("%s: no such file or command; did you mean diagnose %s?", name, near[0])
		}
		if cmd.HasSubCommands() && !strings.ContainsAny(name, "./") {
			return fmt.Errorf("%s: no such file or command; type diagnose --help for the commands", name)
		}
	}
	return nil
}
