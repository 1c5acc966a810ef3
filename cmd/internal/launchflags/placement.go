package launchflags

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"example.com/osubench/cmd/internal/flagvalue"
	"example.com/osubench/runtime/launch"
	"example.com/osubench/runtime/launch/hostfile"
	"example.com/osubench/runtime/topo"
)

const defaultRanks, maxJobRanks = 2, 1 << 20

// Placement flags say how many ranks there are and where they run.
type Placement struct {
	// Ranks and PerHost are 0 unless given.
	Ranks, PerHost        int
	threads               int
	policy, level, cpuMap string
	hostList, hostFile    string
	emulatedNodes         int
}

// Register adds the flags.
func (f *Placement) Register(flags *pflag.FlagSet, maxPerHost int) {
	f.threads, f.policy, f.level = 1, string(topo.Bunch), string(topo.Core)
	flags.SortFlags = false
	flags.Var(flagvalue.Bounded(&f.Ranks, 1, maxJobRanks), "np", "number of ranks (default 2, or the hosts' slots); -np and -n work too")
	flags.Var(flagvalue.Bounded(&f.PerHost, 1, maxPerHost), "ppn", "ranks on each host; alone, it means one host")
	flags.Var(flagvalue.NonEmpty(&f.hostList), "hosts", "the hosts, as a `LIST` like a,b:4,node[01-04]")
	flags.Var(flagvalue.NonEmpty(&f.hostFile), "hostfile", "read the hosts from `FILE`; -machinefile works too")
	flags.Var(flagvalue.Bounded(&f.emulatedNodes, 1, launch.MaxRanks), "emulate-nodes", "split this machine into so many nodes that talk over TCP")
	flags.Var(flagvalue.OneOf(&f.policy, string(topo.Bunch), string(topo.Scatter), string(topo.None)), "bind", "binding policy")
	flags.Var(flagvalue.OneOf(&f.level, string(topo.Core), string(topo.Socket), string(topo.NUMA)), "bind-level", "what a rank is bound to")
	flags.Var(flagvalue.Bounded(&f.threads, 1, topo.MaxCPUs), "threads", "cores for each rank")
	flags.StringVar(&f.cpuMap, "cpu-map", "", "each rank's CPUs in place of a policy, as a `MAP` like 0:1 or 0,2-3:1")
}

// NamedHosts returns nil if no flag names any.
func (f *Placement) NamedHosts() ([]hostfile.Host, error) {
	switch {
	case f.hostList == "" && f.hostFile == "":
		return nil, nil
	case f.hostList != "" && f.hostFile != "":
		return nil, errors.New("-hosts and -hostfile both name the hosts; use one of them")
	case f.emulatedNodes > 0:
		return nil, errors.New("--emulate-nodes splits this machine; leave out either it or the hosts")
	case f.hostFile != "":
		return hostfile.Read(f.hostFile)
	}
	hosts, err := hostfile.ParseList(f.hostList)
	if err != nil {
		return nil, fmt.Errorf("-hosts: %w", err)
	}
	return hosts, nil
}

// FillSlots is the rule of mpiexec for a job without -np.
func FillSlots(slots int) int { return slots }

// Request is for the whole job. Where no flag gives the number of ranks, fit makes it from the hosts' slots.
func (f *Placement) Request(hosts []hostfile.Host, fit func(slots int) int) (request topo.Request, err error) {
	request = topo.Request{Policy: topo.Policy(f.policy), Level: topo.Level(f.level), Threads: f.threads}
	if f.cpuMap != "" {
		request.Map, err = topo.ParseCPUMap(f.cpuMap)
	}
	nodes := cmp.Or(len(hosts), f.emulatedNodes, 1)
	switch {
	case f.Ranks > 0 || f.PerHost > 0:
		request.Ranks = cmp.Or(f.Ranks, nodes*f.PerHost)
	case hosts != nil:
		request.Ranks = fit(launch.Slots(hosts, 0))
	default:
		request.Ranks = cmp.Or(len(request.Map), fit(max(nodes, defaultRanks)))
	}
	switch {
	case request.Ranks > maxJobRanks:
		err = fmt.Errorf("the hosts have room for %d ranks and a job takes at most %d; use -np", request.Ranks, maxJobRanks)
	case hosts == nil && f.PerHost > 0 && f.Ranks > nodes*f.PerHost:
		err = fmt.Errorf("-np %d with -ppn %d needs %d hosts; name them with -hosts, or use -np %[1]d alone",
			f.Ranks, f.PerHost, (f.Ranks+f.PerHost-1)/f.PerHost)
	}
	return request, err
}

// emulation returns the runtime's setting for --emulate-nodes, or "".
func (f *Placement) emulation() string {
	if f.emulatedNodes == 0 {
		return ""
	}
	if f.PerHost == 0 || f.Ranks < 2 || f.Ranks >= f.emulatedNodes*f.PerHost {
		return strconv.Itoa(f.emulatedNodes)
	}
	// A plain number would spread the ranks evenly, where -ppn fills each node in turn.
	nodeOf := make([]string, f.Ranks)
	for rank := range nodeOf {
		nodeOf[rank] = strconv.Itoa(rank / f.PerHost)
	}
	return strings.Join(nodeOf, ",")
}
