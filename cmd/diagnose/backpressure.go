package main

import "github.com/spf13/cobra"

func newBackpressureCommand(*flags) *cobra.Command {
	return &cobra.Command{Use: "backpressure", Hidden: true}
}
