package mpi

import (
	"os"
	"slices"
	"time"

	"example.com/osubench/runtime/internal/coll"
	"example.com/osubench/runtime/timeline"
	"example.com/osubench/runtime/topo"
)

// Counters returns this process's totals over all communicators. Peers are ranks of the whole job.
func (c *Comm) Counters() timeline.Counters {
	c.engine.Lock()
	defer c.engine.Unlock()
	counters := c.engine.Counters()
	counters.Algorithms = c.job.selector.Counts()
	return counters
}

// Report describes this process: where it runs, and what it has done so far.
func (c *Comm) Report() timeline.Report {
	m := c.job.member
	report := timeline.Report{
		Rank: m.Rank, Host: m.Host(m.Rank), Node: m.NodeOf[m.Rank], PID: os.Getpid(), Counters: c.Counters(), Transports: c.transports(),
	}
	report.CPUs, _ = topo.Affinity() // left out if it cannot be read
	c.engine.Lock()
	defer c.engine.Unlock()
	report.SingleCopy = c.job.singleCopy
	if c.job.recorder != nil {
		report.Profile, report.Trace = c.job.recorder.Profile(), c.job.recorder.Trace()
	}
	return report
}

// transports lists the other ranks of the job by what leads to them.
func (c *Comm) transports() map[string]string {
	ranks, lists := map[string][]int{}, map[string]string{}
	for rank := range c.job.member.Size {
		if transport := c.engine.Transport(rank); rank != c.job.member.Rank {
			ranks[transport] = append(ranks[transport], rank)
		}
	}
	for transport := range ranks {
		lists[transport] = topo.Ranges(ranks[transport])
	}
	return lists
}

// Layout counts the nodes that the job's ranks are on, and the hosts. There are
// more nodes than hosts if they are emulated, or shared memory is off.
func (c *Comm) Layout() (nodes, hosts int) { return c.job.member.Nodes, c.job.member.Hosts() }

// HandOff measures how long a bare cache line takes to cross between rank 0 and
// the first rank of its node on other CPUs. That is the floor under every latency,
// and it changes when a hypervisor moves the CPUs. It returns 0 if there is no such rank.
//
// It is collective over all ranks of the job, whatever c is.
func HandOff(c *Comm) (time.Duration, error) {
	world, node, m := c.job.world, c.engine.Node(), c.job.member
	mates := m.Mates(0)[1:]
	at := slices.IndexFunc(mates, func(rank int) bool { return !m.CPUs(rank).Overlaps(m.CPUs(0)) || !m.Crowded(0) })
	if at < 0 {
		return 0, nil
	}
	partner := mates[at]
	if err := world.run("HandOff", &coll.Args{Op: coll.HandOff}); err != nil {
		return 0, err
	}
	measured := make([]time.Duration, 1)
	if world.rank == 0 || world.rank == partner {
		measured[0] = node.HandOff(world.rank == 0)
	}
	err := Bcast(world, measured, 0)
	return measured[0], err
}
