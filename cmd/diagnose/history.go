package main

import (
	"errors"

	"github.com/spf13/cobra"

	"example.com/osubench/analysis/history"
	"example.com/osubench/analysis/importer"
)

func newHistoryCommand(f *flags) *cobra.Command {
	var percent string
	cmd := &cobra.Command{
		Use:   "history [flags] FOLDER",
		Short: "Find where a series of results changed, and plot it",
		Long: `Find where a series of results changed, and plot it.

Each file of FOLDER is an entry: a result file, or saved output of the OSU or Intel benchmarks.
So is each subfolder, whose files are repeats. Entries are in order of their recorded start if
all have one, and else of their names, with 9 before 10. A change shows only in 10 or more.

Exits 0 if no slowdown still stands; 1 if one does, the entries are too few or the latest
failed; and 2 on bad usage or input.`,
		Example: `  osubench latency --launches 5 --json nightly/$(date +%F).json
  diagnose history nightly --out report
  diagnose history logs --threshold 10% --format json`,
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 || cmd.Flags().Changed("pid") {
				return errors.New("give one folder of results, as in: diagnose history nightly")
			}
			if _, err := f.options(cmd); err != nil {
				return err
			}
			threshold, err := parseThreshold(percent)
			if err != nil {
				return err
			}
			entries, skipped, err := importer.ReadSeries(args[0])
			if err != nil {
				return err
			}
			report, err := history.Analyze(entries, skipped, threshold)
			if err != nil {
				return err
			}
			return f.publish(report)
		},
	}
	cmd.Flags().StringVar(&percent, "threshold", "5%", "the least change that counts, in `PERCENT`")
	return cmd
}
