// Diagnose names the cause of a slow MPI job. See docs/diagnose.md.
package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.com/osubench/analysis"
	"example.com/osubench/analysis/importer"
	"example.com/osubench/analysis/observe"
	"example.com/osubench/benchmarks/result"
	"example.com/osubench/benchmarks/runner"
	"example.com/osubench/cmd/internal/launchflags"
	"example.com/osubench/reports"
	"example.com/osubench/runtime/launch"
)

const (
	exitProblems = 1
	exitUsage    = 2
)

// errProblems ends a run whose report holds a finding at warning or above.
var errProblems = errors.New("problems found")

func main() {
	observe.ServeAttachProbe()
	switch err := dispatch(os.Args[1:]); {
	case errors.Is(err, errProblems):
		os.Exit(exitProblems)
	case errors.Is(err, runner.ErrReported):
		os.Exit(exitUsage)
	case err != nil:
		fmt.Fprintln(os.Stderr, "diagnose:", reports.Plain(err.Error()))
		os.Exit(exitUsage)
	}
}

// dispatch serves diagnose network as an agent on other hosts too.
func dispatch(args []string) error {
	if slices.Equal(args, []string{launch.AgentArgument}) {
		return launch.ServeAgent()
	}
	root := newRootCommand()
	if cmd, _, _ := root.Find(args); cmd == root || cmd.Name() == networkName {
		args = launchflags.GNUStyle(args, root)
	}
	root.SetArgs(args)
	return root.Execute()
}

// explainFlagError looks for the cause in the command before the flag.
func explainFlagError(cmd *cobra.Command, err error) error {
	if errCommand := checkNotMistyped(cmd, cmd.Flags().Arg(0)); errCommand != nil && cmd.Flags().NArg() > 0 {
		return errCommand
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		for _, other := range cmd.Commands() {
			if other.Flags().Lookup(unknown.GetSpecifiedName()) != nil {
				return fmt.Errorf("%w; it is for %s", err, other.CommandPath())
			}
		}
	}
	return fmt.Errorf("%w; type %s --help for the flags", err, cmd.CommandPath())
}

func newRootCommand() *cobra.Command {
	var f flags
	root := newCheckCommand(&f, "diagnose", "Name the cause of a slow MPI job", analysis.Detectors)
	root.Example = `  diagnose -- mpiexec -np 4 ./app
  diagnose --pid 4711
  diagnose
  diagnose job.log
  diagnose result.json --format json
  MV2_SHOW_CPU_BINDING=1 mpiexec -ppn 28 ./app 2>&1 | diagnose -`
	root.Version = result.BuildVersion()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetFlagErrorFunc(explainFlagError)
	f.register(root)
	cobra.CheckErr(root.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(slices.Sorted(maps.Keys(writers)), cobra.ShellCompDirectiveNoFileComp)))

	binding := newCheckCommand(&f, "binding", "Find ranks that share a CPU, and the CPUs left idle", analysis.Binding.Detectors())
	binding.Example = `  diagnose binding job.log --topology host.xml
  osubench plan -np 4 --cpu-map 0:0:1:1 | diagnose binding -
  diagnose binding -- mpiexec -np 4 ./app
  srun diagnose binding`

	jitter := newCheckCommand(&f, "jitter", "Find spikes and stalls, and what takes the CPU from the ranks", analysis.Jitter.Detectors())
	jitter.Example = `  diagnose jitter osu_latency.txt
  diagnose jitter --pid 4711 --duration 10s
  diagnose jitter`

	shm := newCheckCommand(&f, "shm", "Find ranks of one host that bypass shared memory or single-copy transfers", analysis.SharedMemory.Detectors())
	shm.Example = `  diagnose shm -- mpiexec -np 2 ./osu_latency
  diagnose shm osu_latency.txt --nodes 1
  diagnose shm`

	root.AddCommand(binding, jitter, shm, newNetworkCommand(&f), newBackpressureCommand(&f),
		newExplainCommand(&f), newCompareCommand(&f), newHistoryCommand(&f), newReportCommand(&f))
	return root
}

const sourcesHelp = `Sources:
  FILE..., -    result files or a job's output; - is standard input
  --pid N       a running job, by its launcher or a rank
  -- COMMAND    start a job of any MPI, and watch it
  none          the MPI jobs on this host, or else what a job would meet here;
                under srun or mpiexec, the copies report together as a job's ranks`

func newCheckCommand(f *flags, name, short string, detectors []analysis.Detector) *cobra.Command {
	return &cobra.Command{
		Use:   name + " [flags] [FILE... | - | --pid N | -- COMMAND]",
		Short: short,
		Long:  fmt.Sprintf("%s.\n\n%s\n\nFormats recognised:\n  %s\n\n%s", short, sourcesHelp, strings.Join(importer.Formats(), "\n  "), checksHelp(detectors)),
		Args:  cobra.ArbitraryArgs,
		RunE:  func(cmd *cobra.Command, args []string) error { return check(cmd, f, args, detectors) },
	}
}

func checksHelp(detectors []analysis.Detector) string {
	help := "Checks:\n"
	for _, d := range detectors {
		help += fmt.Sprintf("  %-20s%s\n", d.Name, d.Doc)
	}
	return help + "\nExits 0 with nothing at warning or above, 1 with such a finding, and 2 on bad usage or input."
}
