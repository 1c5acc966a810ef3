package main

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"example.com/osubench/analysis/experiment"
	"example.com/osubench/analysis/observe"
	"example.com/osubench/reports"
)

const leastBudget = time.Second

func newExplainCommand(f *flags) *cobra.Command {
	var budget time.Duration
	cmd := &cobra.Command{
		Use:   "explain [flags] -- COMMAND",
		Short: "Prove what slows a job, by removing each suspect and running it again",
		Long: `Prove what slows a job, by removing each suspect and running it again.

COMMAND is a job of osubench, Open MPI, MPICH, MVAPICH or Intel MPI. It is run many times,
and stopped where it overruns, so it must be safe to repeat.

Remedies: rebind the ranks; restore shared memory; move off a disturbed CPU; change the
eager limit, the collective algorithm or the order of the hosts.

Changed and unchanged runs alternate until a suspect is proven or cleared, or the budget
ends. The job's own table is compared if it prints one, and else its wall time.

Exits 0 with nothing at warning or above, 1 with such a finding, and 2 on bad usage or if the job fails.`,
		Example: `  diagnose explain -- mpiexec -np 2 ./osu_latency
  diagnose explain -- osubench latency --cpu-map 0:0
  diagnose explain --budget 10m --out report -- ./job.sh`,
		RunE: func(cmd *cobra.Command, args []string) error { return explain(cmd, f, args, budget) },
	}
	cmd.Flags().DurationVar(&budget, "budget", 2*time.Minute, "the `TIME` for all runs together")
	cmd.Flags().SetInterspersed(false)
	return cmd
}

func explain(cmd *cobra.Command, f *flags, command []string, budget time.Duration) error {
	options, err := f.options(cmd)
	switch {
	case err != nil:
		return err
	case len(command) == 0 || cmd.ArgsLenAtDash() != 0 || cmd.Flags().Changed("pid"):
		return errors.New("explain needs a command that it can run again; type diagnose explain -- COMMAND")
	case budget < leastBudget:
		return fmt.Errorf("--budget %s is too short for any run; give a time such as 90s or 10m", budget)
	}
	host, err := observe.Open("/")
	if err != nil {
		return err
	}
	ctx, stop := untilInterrupted(cmd.Context())
	defer stop()
	progress := func(line string) { fmt.Fprintln(os.Stderr, "diagnose:", reports.Plain(line)) }
	progress(fmt.Sprintf("This will run the command, and rerun it many times to test any suspect, for up to %s. Ctrl-C reports what is known by then.", budget))
	report, err := experiment.Explain(ctx, experiment.Job{
		Command: command, Budget: budget, Host: host, Options: options, Stdin: os.Stdin, Output: os.Stderr, Progress: progress,
	})
	if err != nil {
		return err
	}
	return f.publish(report)
}
