package main

import "github.com/spf13/cobra"

func newHistoryCommand(*flags) *cobra.Command { return &cobra.Command{Use: "history", Hidden: true} }
