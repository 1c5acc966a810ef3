package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"example.com/osubench/analysis"
	"example.com/osubench/analysis/fabric"
	"example.com/osubench/benchmarks/linkprobe"
	"example.com/osubench/benchmarks/result"
	"example.com/osubench/benchmarks/runner"
	"example.com/osubench/cmd/internal/launchflags"
	"example.com/osubench/runtime/mpi"
	"example.com/osubench/runtime/topo"
)

const networkName = "network"

// networkFlags are those of osubench that bear on where one rank a host runs.
var networkFlags = []string{"hosts", "hostfile", "emulate-nodes", "ssh", "iface", "json", "np", "ppn", "bind", "bind-level", "cpu-map", "env"}

var errOneHost = errors.New("a network needs two hosts or more; type diagnose network -hosts a,b,c or -hostfile FILE, " +
	"start it under srun or mpiexec, name a saved FILE, or try --emulate-nodes 4")

func newNetworkCommand(f *flags) *cobra.Command {
	detectors := analysis.Network.Detectors()
	for i := range detectors {
		if detectors[i].Name == "slow-link" {
			detectors[i].Applies = nil // whoever asks for it is told what it lacks
		}
	}
	var launching launchflags.Flags
	cmd := &cobra.Command{
		Use:   networkName + " [flags] [FILE...]",
		Short: "Find a slow host, link or uplink, a better host order, and why runs differ",
		Long: `Measure latency and bandwidth between all pairs of hosts, and retest alone what stands out.

Hosts:
  -hosts, -hostfile   reached over ssh, as by osubench
  none                those of the Slurm allocation, or of the srun or mpiexec that started diagnose
  --emulate-nodes N   parts of this machine

Files, which without named hosts or a launcher are judged with no new measurement:
  from diagnose network --json   links that were measured before
  from osubench run --json       a program's traffic, for which a host order is proposed
  several of one job             runs that may differ

` + checksHelp(detectors),
		Example: `  diagnose network -hosts node[01-16] --json links.json
  srun -N16 --mpi=pmi2 diagnose network
  diagnose network links.json app.json
  diagnose network monday.json tuesday.json`,
		RunE: func(cmd *cobra.Command, args []string) error {
			return checkFrom(cmd, f, detectors, func() (*evidence, error) { return collectNetwork(cmd, f, &launching, args, detectors) })
		},
	}
	launching.RegisterOnly(cmd.Flags(), networkFlags...)
	// Two emulated nodes that were bound to one CPU would look like a slow link.
	bind := cmd.Flags().Lookup("bind")
	bind.DefValue = string(topo.None)
	cobra.CheckErr(bind.Value.Set(bind.DefValue))
	cmd.Flags().Lookup("np").Usage = "measure only the hosts that a job of so many ranks would use"
	cmd.Flags().Lookup("ppn").Usage = "the ranks a host of that job; one measures in any case"
	cmd.Flags().Lookup("json").Usage = "save the measurement in `FILE`, which diagnose can judge again"
	return cmd
}

// collectNetwork measures the links, unless it is given other evidence and no hosts.
func collectNetwork(cmd *cobra.Command, f *flags, launching *launchflags.Flags, args []string, detectors []analysis.Detector) (*evidence, error) {
	changed := cmd.Flags().Changed
	others := func() (*evidence, error) {
		if len(args) == 0 && cmd.ArgsLenAtDash() < 0 && !changed("pid") {
			return &evidence{}, nil
		}
		return collect(cmd, f, args, detectors)
	}
	if slices.ContainsFunc(args, func(name string) bool { return isSameFile(name, launching.Runner.ResultFile) }) {
		return nil, fmt.Errorf("--json would replace %s, which is to be read; name another file", launching.Runner.ResultFile)
	}
	if mpi.Launched() { // only the host of the copy that reports need have the files
		run, err := measureLinks(launching)
		if run == nil || err != nil {
			return nil, err
		}
		found, err := others()
		return found.with(run), err
	}
	found, err := others()
	if err != nil || len(found.runs) > 0 && !slices.ContainsFunc(networkFlags, changed) {
		return found, err
	}
	run, err := measureLinks(launching)
	return found.with(run), err
}

func isSameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func measureLinks(launching *launchflags.Flags) (*result.Run, error) {
	r, err := launching.NewRunner()
	if err != nil {
		return nil, err
	}
	if !mpi.Launched() {
		nodes, err := launching.PlaceOnePerNode()
		if err == nil {
			err = checkHostCount(nodes)
		}
		if err != nil {
			return nil, err
		}
	}
	return r.Links(runner.LinkSurvey{Check: checkHostCount, Measure: surveyLinks}, networkName)
}

func checkHostCount(n int) error {
	switch {
	case n < 2:
		return errOneHost
	case n > result.MaxLinkedHosts:
		return fmt.Errorf("%d hosts are more than the limit of %d; measure a part at a time", n, result.MaxLinkedHosts)
	}
	return nil
}

func surveyLinks(world *mpi.Comm) (links *result.Links, err error) {
	const quietFor = 10 * time.Second
	last := time.Now()
	progress := func(step string) {
		if time.Since(last) > quietFor {
			last = time.Now()
			fmt.Fprintln(os.Stderr, "diagnose: measuring links,", step)
		}
	}
	err = linkprobe.Run(world, func(p *linkprobe.Probe) (err error) {
		links, err = fabric.Survey(p.Hosts, p.Measure, progress)
		return err
	})
	return links, err
}
