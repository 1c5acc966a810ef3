// Package linkprobe measures latency and bandwidth between the nodes of a job, through the
// runtime. What to measure is up to its caller.
package linkprobe

import (
	"cmp"
	"slices"
	"strings"

	"example.com/osubench/benchmarks/result"
	"example.com/osubench/runtime/mpi"
)

// A Probe is rank 0's hold on the first rank of every node.
type Probe struct {
	// Hosts has a distinct name for each node, in rank order.
	Hosts []string

	comm   *mpi.Comm
	buffer []byte
}

// Run is collective. It calls lead on rank 0, and the other nodes take part in what that measures.
func Run(world *mpi.Comm, lead func(*Probe) error) error {
	comm, err := firstOfEachNode(world)
	if comm == nil {
		return err
	}
	// Untouched pages would be read as one shared page, and written with a fault each.
	p := &Probe{comm: comm, buffer: slices.Repeat([]byte{1}, maxMessage)}
	if p.Hosts, err = nameNodes(comm); err != nil {
		return err
	}
	if comm.Rank() == 0 {
		if err := lead(p); err != nil {
			return err
		}
	}
	// Rank 0's order without a flow dismisses the others.
	for {
		if samples, err := p.obey(p.emptyOrder()); samples == nil {
			return err
		}
	}
}

// Measure runs flows at the same time. There must be some, and no host in two of them.
func (p *Probe) Measure(flows []result.Flow) ([]result.LinkSample, error) {
	order := p.emptyOrder()
	for _, flow := range flows {
		order[flow.From] = int32(flow.To)
	}
	values, err := p.obey(order)
	if err != nil {
		return nil, err
	}
	samples := make([]result.LinkSample, len(flows))
	for i, flow := range flows {
		samples[i] = result.LinkSample{Latency: values[2*flow.From], Bandwidth: values[2*flow.From+1]}
	}
	return samples, nil
}

// An order holds the node that each node is to send to.
func (p *Probe) emptyOrder() []int32 { return slices.Repeat([]int32{mpi.NoRank}, p.comm.Size()) }

// obey carries out rank 0's order, and gives that rank each sender's latency and bandwidth. It returns nil for an empty order.
func (p *Probe) obey(order []int32) ([]float32, error) {
	err := mpi.Bcast(p.comm, order, 0)
	if err != nil || slices.Max(order) < 0 {
		return nil, err
	}
	var sample result.LinkSample
	if to := order[p.comm.Rank()]; to >= 0 {
		sample, err = p.send(int(to))
	} else if from := slices.Index(order, int32(p.comm.Rank())); from >= 0 {
		err = p.answer(from)
	}
	values := make([]float32, 2*len(order))
	if err == nil {
		err = mpi.Gather(p.comm, values, []float32{sample.Latency, sample.Bandwidth}, 0)
	}
	if err != nil {
		return nil, err
	}
	return values, nil
}

// firstOfEachNode returns nil in the other ranks.
func firstOfEachNode(world *mpi.Comm) (*mpi.Comm, error) {
	node, err := world.SplitByNode()
	if err != nil {
		return nil, err
	}
	return world.Split(-node.Rank(), 0)
}

// nameNodes numbers the nodes that have the same host name, as emulated ones do.
func nameNodes(comm *mpi.Comm) ([]string, error) {
	const width = 256
	own, all := make([]byte, width), make([]byte, width*comm.Size())
	copy(own, cmp.Or(comm.Report().Host, "node"))
	if err := mpi.Gather(comm, all, own, 0); err != nil {
		return nil, err
	}
	var names []string
	uses := map[string]int{}
	for padded := range slices.Chunk(all, width) {
		name := strings.TrimRight(string(padded), "\x00")
		names = append(names, name)
		uses[name]++
	}
	for i, name := range names {
		if uses[name] > 1 {
			names[i] = result.NodeName(name, i)
		}
	}
	return names, nil
}
