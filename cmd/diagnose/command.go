package main

import (
	"fmt"
	"os"
	"os/exec"

	"example.com/osubench/analysis/capture"
	"example.com/osubench/analysis/observe"
)

// watchCommand runs a job under observation, and reads what it prints.
func watchCommand(host *observe.Host, argv []string, keepStdout bool) (*evidence, error) {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if keepStdout {
		cmd.Stdout = os.Stderr
	}
	outcome, err := capture.Run(cmd, host.Command)
	if err != nil {
		return nil, err
	}
	if len(outcome.Runs) == 0 {
		return nil, fmt.Errorf("%s %s; no MPI rank was seen on this host, and nothing that it printed was recognised", argv[0], outcome.Exit)
	}
	return &evidence{runs: outcome.Runs, exit: outcome.Exit}, nil
}
