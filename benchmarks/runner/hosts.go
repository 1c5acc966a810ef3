package runner

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"example.com/osubench/benchmarks/result"
	"example.com/osubench/internal/words"
	"example.com/osubench/runtime/launch"
)

// connect is reach, and warns the first time if the hosts have too few CPUs.
func (r *Runner) connect(program string, memory int) (*launch.Cluster, error) {
	isFirst := r.signals == nil
	cluster, err := r.reach(program, memory)
	if err == nil && isFirst {
		var loads []Load
		for _, h := range cluster.Hosts {
			loads = append(loads, Load{Site: h.Site, CPUs: h.Machine.Allowed.Len()})
		}
		WarnIfOversubscribed(r.Stderr, loads, r.Request.Threads)
	}
	return cluster, err
}

// reach readies the hosts for a program, or for this one if that is empty, whose ranks need so many bytes each.
func (r *Runner) reach(program string, memory int) (*launch.Cluster, error) {
	if err := cmp.Or(checkWritable(r.ResultFile), checkWritable(r.collectedFile()), checkWritable(r.TraceFile)); err != nil {
		return nil, err
	}
	if r.Sites == nil {
		r.Sites = launch.Deal(nil, r.Request.Ranks, 0)
	}
	isFirst := r.signals == nil
	if isFirst {
		r.signals = launch.CatchSignals()
	}
	cluster, err := launch.Connect(launch.Plan{
		Sites: r.Sites, Starter: r.Starter, Binding: r.Request, Program: program, Describe: r.records(), Signals: r.signals,
	})
	if err != nil {
		return nil, err
	}
	for _, h := range cluster.Hosts {
		if err := checkMemory(h, memory); err != nil {
			cluster.Close()
			return nil, err
		}
		if isFirst || !slices.ContainsFunc(r.run.Hosts, func(known result.Host) bool { return known.Name == h.Machine.Name }) {
			r.run.Hosts = append(r.run.Hosts, hostRecord(h.Machine))
		}
	}
	return cluster, nil
}

func hostRecord(m launch.Machine) result.Host {
	return result.Host{
		Name: m.Name, Kernel: m.Kernel, Arch: m.Arch, CPUModel: m.CPUModel, Quota: m.Quota,
		Allowed: m.Allowed, Cores: m.Cores, Packages: m.Packages, NUMANodes: m.NUMANodes,
	}
}

func stateRecord(s launch.State) result.HostState {
	return result.HostState{Host: s.Host, Load: s.Load, StealSeconds: s.StealSeconds, Governor: s.Governor}
}

// checkMemory refuses a job that the kernel would have to kill.
func checkMemory(h *launch.Host, perRank int) error {
	const gib = 1 << 30
	if need := float64(perRank) * float64(len(h.Ranks)); h.MemoryBytes > 0 && need > h.MemoryBytes {
		return fmt.Errorf("the buffers would take %.1f GiB and %s has %.1f GiB; ask for smaller sizes (-m) or fewer ranks (-np)",
			need/gib, h.Name, h.MemoryBytes/gib)
	}
	return nil
}

// A Load is a host's ranks, and the number of CPUs that it allows them.
type Load struct {
	launch.Site
	CPUs int
}

// WarnIfOversubscribed says, in one line, if a job wants more CPUs than its hosts allow it.
func WarnIfOversubscribed(w io.Writer, loads []Load, threads int) {
	var over []Load
	for _, l := range loads {
		if len(l.Ranks)*threads > l.CPUs {
			over = append(over, l)
		}
	}
	if len(over) == 0 {
		return
	}
	first := over[0]
	demand, where := words.Count(len(first.Ranks), "rank"), ""
	if threads > 1 {
		demand = words.Count(len(first.Ranks)*threads, "thread")
	}
	if len(loads) > 1 {
		where = " on " + first.Name
	}
	if len(over) > 1 {
		where += fmt.Sprintf(" (and too many on %s)", words.Count(len(over)-1, "more host"))
	}
	_, _ = fmt.Fprintf(w, "osubench: oversubscribed: %s share %s%s, so times include waiting for a CPU\n", demand, words.Count(first.CPUs, "CPU"), where)
}
