// Osubench runs the OSU benchmarks, or any program, as a job on its own
// message-passing runtime. One binary is launcher, agent and rank. See docs/osubench.md.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/osubench/benchmarks"
	"example.com/osubench/benchmarks/result"
	"example.com/osubench/benchmarks/runner"
	"example.com/osubench/cmd/internal/launchflags"
	"example.com/osubench/runtime/launch"
)

func main() { os.Exit(execute(os.Args)) }

// execute returns the exit code: that of a job's failure, or 1 for bad usage, as OSU's.
func execute(commandLine []string) int {
	err := dispatch(commandLine)
	if err == nil {
		return 0
	}
	if !errors.Is(err, runner.ErrReported) {
		fmt.Fprintln(os.Stderr, "osubench:", launch.Brief(err))
	}
	if failure, ok := errors.AsType[*launch.Failure](err); ok {
		return failure.ExitCode
	}
	return 1
}

func dispatch(commandLine []string) error {
	if slices.Equal(commandLine[1:], []string{launch.AgentArgument}) {
		return launch.ServeAgent()
	}
	args := namedBenchmark(commandLine)
	root := newRootCommand(args)
	root.SetArgs(launchflags.GNUStyle(args, root))
	return root.Execute()
}

// namedBenchmark returns the arguments, with the benchmark first if the program
// was started through a link such as osu_latency.
func namedBenchmark(commandLine []string) []string {
	if name := filepath.Base(commandLine[0]); strings.HasPrefix(name, "osu_") {
		return append([]string{name}, commandLine[1:]...)
	}
	return commandLine[1:]
}

const benchmarkGroup, jobGroup = "benchmarks", "jobs"

// newRootCommand gives flags only to the benchmarks named in args, since every rank parses them again.
func newRootCommand(args []string) *cobra.Command {
	root := &cobra.Command{
		Use:   "osubench",
		Short: "The OSU benchmarks, and a launcher, on a message-passing runtime in Go",
		Example: `  osubench latency
  osubench allgather -ppn 28 --json allgather.json
  osubench allgather -ppn 2 -hosts n1,n2
  osubench run -np 4 ./program
  osubench plan -np 8 --bind scatter`,
		Version:       result.BuildVersion(),
		SilenceErrors: true, SilenceUsage: true,
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		Args:               cobra.ArbitraryArgs, SuggestionsMinimumDistance: 2,
		RunE: func(cmd *cobra.Command, rest []string) error {
			if len(args) == 0 {
				return cmd.Help()
			}
			if len(rest) == 0 {
				return errors.New("name a benchmark first, as in: osubench latency -np 2")
			}
			if similar := cmd.SuggestionsFor(strings.TrimPrefix(rest[0], "osu_")); len(similar) > 0 {
				return fmt.Errorf("there is no benchmark %q; did you mean %s?", rest[0], strings.Join(similar[:min(3, len(similar))], " or "))
			}
			return fmt.Errorf("there is no benchmark %q; osubench --help lists them, and osubench run starts a program", rest[0])
		},
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; type %s --help for the flags", err, cmd.CommandPath())
	})
	root.AddGroup(&cobra.Group{ID: jobGroup, Title: "Jobs:"}, &cobra.Group{ID: benchmarkGroup, Title: "Benchmarks:"})
	root.AddCommand(newRunCommand(), newPlanCommand(), newPlacementsCommand())
	for _, b := range benchmarks.All() {
		root.AddCommand(newBenchmarkCommand(b, slices.Contains(args, b.Name) || slices.Contains(args, "osu_"+b.Name)))
	}
	return root
}
