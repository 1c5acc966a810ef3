package fabric

import (
	"slices"

	"example.com/osubench/benchmarks/result"
)

// A Judgement explains the slow flows of a network by the fewest causes: hosts, then groups, then single links.
type Judgement struct {
	// Faults has those of bandwidth first. None is [Cleared].
	Faults []*Fault
	// Stray counts the slow flows that fit no host or group, and were too many to be a fault each.
	Stray int
	// Usual is an ordinary flow in the rounds.
	Usual result.LinkSample
	// Factor is how many times below the usual bandwidth a slow flow is.
	Factor float64

	hosts int
	// loose has all the slow flows that fit no host or group.
	loose []result.Flow
}

// Judge takes time in proportion to the number of flows.
func Judge(links *result.Links) *Judgement {
	bandwidth, latency := newScale(links, Bandwidth), newScale(links, Latency)
	j := &Judgement{
		Usual:  result.LinkSample{Bandwidth: float32(bandwidth.usual), Latency: float32(latency.speed(latency.usual))},
		Factor: bandwidth.factor, hosts: len(links.Hosts),
	}
	for _, s := range []*scale{bandwidth, latency} {
		e := explainer{Judgement: j, scale: s, retests: links.Retests, explained: square[bool](j.hosts)}
		// A narrow link is late too.
		for _, fault := range j.Faults {
			if fault.Status != Together {
				e.claim(fault.Flows)
			}
		}
		e.blameHosts()
		e.blameGroups()
		e.blameLinks()
	}
	return j
}

// An explainer adds the faults in one quantity to a judgement.
type explainer struct {
	*Judgement
	*scale
	retests   []result.Retest
	explained [][]bool
}

func (e *explainer) directions() []Direction {
	if e.Quantity == Latency {
		return []Direction{Both}
	}
	return []Direction{Out, In}
}

// blame records a fault unless it has no flows or the retests clear it.
func (e *explainer) blame(kind Kind, d Direction, flows []result.Flow, groups ...[]int) {
	if len(flows) == 0 {
		return
	}
	if e.starvedOfAcknowledgements(flows) {
		e.claim(flows)
		return
	}
	fault := &Fault{
		Kind: kind, Quantity: e.Quantity, Direction: d, Groups: groups, Flows: flows,
		InRounds: e.speed(e.level(flows)), scale: e.scale, samples: spread(flows, sampled),
	}
	if fault.weigh(e.retests); fault.Status != Cleared {
		e.Faults = append(e.Faults, fault)
		e.claim(flows)
	}
}

// starvedOfAcknowledgements reports whether the way back is so narrow that it explains slow flows, which are then
// no fault of their own. TCP may answer every two packets, with a fortieth of their size.
func (e *explainer) starvedOfAcknowledgements(flows []result.Flow) bool {
	const dataPerAnswer = 30
	return e.Quantity == Bandwidth && !slices.ContainsFunc(flows, func(f result.Flow) bool {
		return at(e.best, reverse(f))*dataPerAnswer > at(e.best, f)
	})
}

func (e *explainer) claim(flows []result.Flow) {
	for _, f := range flows {
		if e.explained[f.From][f.To] = true; e.Quantity == Latency {
			e.explained[f.To][f.From] = true
		}
	}
}

// crossing returns the unexplained flows between a group and the other hosts, in order.
func (e *explainer) crossing(group []int, d Direction) []result.Flow {
	flows, inside := make([]result.Flow, 0, 2*len(group)*(e.hosts-len(group))), make([]bool, e.hosts)
	for _, host := range group {
		inside[host] = true
	}
	add := func(from, to int) {
		if inside[from] != inside[to] && !e.explained[from][to] {
			flows = append(flows, result.Flow{From: from, To: to})
		}
	}
	for from := range e.hosts {
		if inside[from] && d&Out != 0 {
			for to := range e.hosts {
				add(from, to)
			}
		} else if !inside[from] && d&In != 0 {
			for _, to := range group {
				add(from, to)
			}
		}
	}
	return flows
}

// blameHosts finds those that are slow with every peer, the nearest too.
func (e *explainer) blameHosts() {
	fast := make([]Direction, e.hosts)
	for f := range allFlows(e.hosts) {
		if !e.isSlow(at(e.best, f)) {
			fast[f.From] |= Out
			fast[f.To] |= In
		}
	}
	for host := range e.hosts {
		for _, d := range e.directions() {
			if fast[host]&d != 0 {
				continue
			}
			// The host is to blame only for a flow whose other end has been seen to be fast.
			flows := e.crossing([]int{host}, d)
			if slices.ContainsFunc(flows, func(f result.Flow) bool { return fast[f.From]&Out != 0 || fast[f.To]&In != 0 }) {
				e.blame(Host, d, flows, []int{host})
			}
		}
	}
}

// blameLinks takes the slowest of the flows that are left.
func (e *explainer) blameLinks() {
	var slow []result.Flow
	for f := range allFlows(e.hosts) {
		if !at(e.explained, f) && e.isSlow(at(e.best, f)) && (e.Quantity == Bandwidth || f.From < f.To) {
			slow = append(slow, f)
		}
	}
	slices.SortStableFunc(slow, e.compare)
	kept := min(len(slow), MaxRetests)
	for i := range kept {
		e.blame(Link, e.directions()[0], slow[i:i+1])
	}
	e.Stray, e.loose = e.Stray+len(slow)-kept, append(e.loose, slow...)
}
