// Package launchflags holds the flags that start a job, as mpiexec spells them, for both commands.
package launchflags

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"example.com/osubench/benchmarks/runner"
	"example.com/osubench/cmd/internal/flagvalue"
	"example.com/osubench/runtime/launch"
	"example.com/osubench/runtime/launch/hostfile"
	"example.com/osubench/runtime/mpi"
)

const maxLaunches = 10_000

// Flags are those of every command that starts a job.
type Flags struct {
	Placement
	checkpoints                checkpointFlags
	Runner                     runner.Runner
	algorithm, shm, iface, ssh string
}

// Register adds all the flags but --algorithm.
func (f *Flags) Register(flags *pflag.FlagSet) {
	f.Placement.Register(flags, launch.MaxRanks)
	r := &f.Runner
	r.Launches = 1
	flags.BoolVar(&r.ShowBinding, "show-binding", false, "print the CPUs that each rank really has")
	flags.StringArrayVar(&r.Env, "env", nil, "set `K=V` for the ranks; may be repeated")
	f.ssh = "ssh"
	flags.Var(flagvalue.NonEmpty(&f.ssh), "ssh", "reach the hosts with `COMMAND`, which takes ssh's arguments")
	flags.StringVar(&f.iface, "iface", "", "use the network interface `NAME` between hosts")
	flags.Var(flagvalue.OneOf(&f.shm, "on", "off"), "shm", "off makes all ranks talk over TCP")
	f.checkpoints.register(flags)
	flags.Var(flagvalue.Bounded(&r.Launches, 1, maxLaunches), "launches", "start the job so many times")
	flags.StringVar(&r.ResultFile, "json", "", "write the result `FILE`")
	flags.StringVar(&r.TraceFile, "trace", "", "write a timeline of the calls to `FILE`, for Perfetto")
}

// RegisterOnly adds the named flags. The others keep their defaults.
func (f *Flags) RegisterOnly(flags *pflag.FlagSet, names ...string) {
	all := pflag.NewFlagSet("", pflag.ContinueOnError)
	f.Register(all)
	flags.SortFlags = false
	for _, name := range names {
		flags.AddFlag(all.Lookup(name))
	}
}

// RegisterAlgorithm adds --algorithm, for one collective operation or, if that is empty, for all.
func (f *Flags) RegisterAlgorithm(flags *pflag.FlagSet, operation string) {
	flags.Var(flagvalue.OneOf(&f.algorithm, mpi.Algorithms(operation)...), "algorithm", "force a collective algorithm")
}

// NewRunner checks the flags, and returns a runner that has yet to be given its hosts.
func (f *Flags) NewRunner() (*runner.Runner, error) {
	r := &f.Runner
	r.Stdout, r.Stderr = os.Stdout, os.Stderr
	for _, setting := range r.Env {
		if strings.Index(setting, "=") < 1 {
			return nil, fmt.Errorf("-env %q sets nothing; write -env NAME=VALUE", setting)
		}
	}
	settings, err := f.checkpoints.settings(r.Launches)
	if err != nil {
		return nil, err
	}
	maps.Copy(settings, map[string]string{
		mpi.EnvAlgorithm: f.algorithm, mpi.EnvShm: f.shm, mpi.EnvInterface: f.iface, mpi.EnvEmulateNodes: f.emulation(),
	})
	for name, value := range settings {
		// A launcher of ours has passed these on already, and may have changed them for this launch.
		if value == "" || runner.IsWorker() {
			continue
		}
		r.Env = append(r.Env, name+"="+value)
		// This process is itself a rank if another launcher started it.
		if err := os.Setenv(name, value); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// FindHosts returns the hosts that are named, or else those of the Slurm allocation, or else nil for this machine.
func (f *Flags) FindHosts() ([]hostfile.Host, error) {
	hosts, err := f.NamedHosts()
	if hosts != nil {
		f.Runner.Starter = launch.SSH(f.ssh)
	} else if err == nil && f.emulatedNodes == 0 {
		if hosts, err = hostfile.FromSlurm(os.Getenv); hosts != nil {
			f.Runner.Starter = launch.Srun{}
			if _, errSrun := exec.LookPath("srun"); errSrun != nil {
				return nil, errors.New("this is a Slurm allocation and srun is not in PATH; add it, or use -hosts localhost")
			}
		}
	}
	return hosts, err
}

// PlaceOnePerNode gives one rank to each host or emulated node that the job would use, and returns their number.
func (f *Flags) PlaceOnePerNode() (int, error) {
	if err := f.Place(FillSlots); err != nil {
		return 0, err
	}
	r := &f.Runner
	if r.Request.Ranks = len(r.Sites); f.emulatedNodes > 0 {
		r.Request.Ranks, r.Sites = f.emulatedNodes, nil
		r.Env = append(r.Env, mpi.EnvEmulateNodes+"="+strconv.Itoa(f.emulatedNodes))
	}
	for i := range r.Sites {
		r.Sites[i].Ranks = []int{i}
	}
	return r.Request.Ranks, nil
}

// Place deals the ranks to their hosts.
func (f *Flags) Place(fit func(slots int) int) error {
	hosts, err := f.FindHosts()
	if err != nil {
		return err
	}
	r := &f.Runner
	if r.Request, err = f.Request(hosts, fit); err == nil {
		r.Sites = launch.Deal(hosts, r.Request.Ranks, f.PerHost)
	}
	return err
}
