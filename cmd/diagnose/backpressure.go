package main

import (
	"os"

	"github.com/spf13/cobra"

	"example.com/osubench/analysis"
	"example.com/osubench/benchmarks/result"
)

func newBackpressureCommand(f *flags) *cobra.Command {
	// Asked for by name, the checks say what they need of input that they have no bearing on.
	detectors := analysis.Backpressure.Detectors()
	for i := range detectors {
		detectors[i].Applies = nil
	}
	cmd := newCheckCommand(f, "backpressure", "Find senders that wait on a slow receiver, and ranks that wait on each other", detectors)
	cmd.Example = `  diagnose backpressure -- osubench flood --delay 2us
  diagnose backpressure --out report -- osubench run -np 4 ./app
  diagnose backpressure result.json
  diagnose backpressure trace.json
  diagnose backpressure --pid 4711 --duration 5s`
	// Tracing adds to the time of each call, so the other commands leave it off.
	cmd.PreRunE = func(*cobra.Command, []string) error { return os.Setenv(result.EnvProfile, "1") }
	return cmd
}
