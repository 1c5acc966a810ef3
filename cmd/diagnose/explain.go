package main

import "github.com/spf13/cobra"

func newExplainCommand(*flags) *cobra.Command { return &cobra.Command{Use: "explain", Hidden: true} }
