package main

import (
	"errors"

	"github.com/spf13/cobra"

	"example.com/osubench/cmd/internal/launchflags"
)

func newRunCommand() *cobra.Command {
	var f launchflags.Flags
	cmd := &cobra.Command{
		Use: "run [flags] PROGRAM [ARGS...]", GroupID: jobGroup,
		Short: "Start a program once for each rank",
		Example: `  osubench run -np 4 ./program --its-own-flag
  osubench run -np 8 --bind scatter --json run.json --trace trace.json ./program`,
		RunE: func(_ *cobra.Command, command []string) error {
			if len(command) == 0 {
				return errors.New("name the program to start, as in: osubench run -np 4 ./program")
			}
			r, err := f.NewRunner()
			if err == nil {
				err = f.Place(launchflags.FillSlots)
			}
			if err != nil {
				return err
			}
			return r.Program(command)
		},
	}
	f.Register(cmd.Flags())
	f.RegisterAlgorithm(cmd.Flags(), "")
	cmd.Flags().SetInterspersed(false)
	return cmd
}
