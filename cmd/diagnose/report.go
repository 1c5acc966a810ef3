package main

import (
	"errors"

	"github.com/spf13/cobra"

	"example.com/osubench/analysis"
)

func newReportCommand(f *flags) *cobra.Command {
	return &cobra.Command{
		Use:   "report FILE... --out DIR",
		Short: "Write a report in markdown, with pictures",
		Long: `Run every check on result files or saved output, and write DIR/report.md with its pictures.

The report opens with the verdict, and fits a pull-request comment. Files of one benchmark
share a picture. An earlier report in DIR is replaced, and no other file is touched.

Exits 0 with nothing at warning or above, 1 with such a finding, and 2 on bad usage or input.`,
		Example: `  diagnose report result.json --out report
  diagnose report openmpi.txt mpich.txt --out report
  mpiexec -np 2 ./osu_bw | diagnose report - --out report`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 || f.out == "" {
				return errors.New("report needs files and a folder; type diagnose report FILE... --out DIR")
			}
			return check(cmd, f, args, analysis.Detectors)
		},
	}
}
