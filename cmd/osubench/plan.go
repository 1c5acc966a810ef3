package main

import (
	"bytes"
	"fmt"

	"github.com/spf13/cobra"

	"example.com/osubench/benchmarks/runner"
	"example.com/osubench/cmd/internal/launchflags"
	"example.com/osubench/runtime/launch"
	"example.com/osubench/runtime/topo"
)

func newPlanCommand() *cobra.Command {
	var f launchflags.Placement
	var topology, cpuset string
	cmd := &cobra.Command{
		Use: "plan [flags]", GroupID: jobGroup,
		Short: "Print the binding that a job would get, and start nothing",
		Example: `  osubench plan -np 4 --bind scatter
  osubench plan -np 5 --bind scatter --topology node.xml --cpuset 0-4`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("plan takes only flags; for a machine's description write --topology %q", args[0])
			}
			hosts, err := f.NamedHosts()
			if err != nil {
				return err
			}
			request, err := f.Request(hosts, launchflags.FillSlots)
			if err != nil {
				return err
			}
			machine, err := loadMachine(topology, cpuset)
			if err != nil {
				return err
			}
			return printPlan(cmd, machine, request, launch.Deal(hosts, request.Ranks, f.PerHost))
		},
	}
	f.Register(cmd.Flags(), topo.MaxCPUs)
	cmd.Flags().StringVar(&topology, "topology", "", "plan for the machine at `PATH`: hwloc XML, or a folder that holds sys/")
	cmd.Flags().StringVar(&cpuset, "cpuset", "", "use only the CPUs in a `LIST` like 0-3,8")
	return cmd
}

// printPlan takes every host to be like the one machine.
func printPlan(cmd *cobra.Command, machine *topo.Topology, request topo.Request, sites []launch.Site) error {
	var out bytes.Buffer
	var loads []runner.Load
	for _, site := range sites {
		request.Ranks = len(site.Ranks)
		plan, err := machine.Plan(request, nil)
		if err != nil {
			return err
		}
		if len(sites) > 1 {
			fmt.Fprintln(&out, "#", machine, "assumed for", site.Name)
		} else {
			fmt.Fprintln(&out, "#", machine)
		}
		for i, cpus := range plan {
			fmt.Fprintln(&out, topo.FormatBinding(site.Ranks[i], cpus))
		}
		loads = append(loads, runner.Load{Site: site, CPUs: machine.CPUs().Len()})
	}
	runner.WarnIfOversubscribed(cmd.ErrOrStderr(), loads, request.Threads)
	_, err := out.WriteTo(cmd.OutOrStdout())
	return err
}

func loadMachine(path, cpuset string) (machine *topo.Topology, err error) {
	if path == "" {
		machine, err = topo.Local()
	} else {
		machine, err = topo.Load(path)
	}
	if err != nil || cpuset == "" {
		return machine, err
	}
	allowed, err := topo.ParseCPUSet(cpuset)
	if err != nil {
		return nil, fmt.Errorf("--cpuset: %w", err)
	}
	return machine.Restrict(allowed)
}
