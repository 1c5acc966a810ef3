package fabric

import (
	"math/bits"
	"slices"

	"example.com/osubench/benchmarks/result"
)

// blameGroups finds hosts that are fast among themselves and slow with the rest.
func (e *explainer) blameGroups() {
	groups := e.findGroups()
	// A group is judged against the usual flow if most hosts are in one, and else against the other groups.
	usual, partitioned := e.usual, len(groups) > 2 && 2*len(groups[len(groups)-1]) <= e.hosts
	if partitioned {
		var levels []float64
		for _, group := range groups {
			if flows := e.crossing(group, Both); len(flows) > 0 {
				levels = append(levels, e.level(flows))
			}
		}
		slices.Sort(levels)
		if partitioned = len(levels) > 0; partitioned {
			usual = levels[len(levels)/2]
		}
	}
	for _, group := range groups {
		for _, d := range e.directions() {
			if flows := e.crossing(group, d); e.mostlyBelow(flows, usual/e.factor) {
				e.blame(Group, d, flows, group)
			}
		}
	}
	if partitioned {
		e.blamePartition(groups, usual)
	}
}

// blamePartition leaves out the flows that are slow even for flows between groups, whose usual speed is level.
func (e *explainer) blamePartition(groups [][]int, level float64) {
	groupOf := make([]int, e.hosts)
	for i, group := range groups {
		for _, host := range group {
			groupOf[host] = i + 1
		}
	}
	flows := make([]result.Flow, 0, e.hosts*e.hosts)
	for f := range allFlows(e.hosts) {
		if groupOf[f.From] != groupOf[f.To] && !at(e.explained, f) && at(e.rounds, f)*e.factor >= level {
			flows = append(flows, f)
		}
	}
	if e.mostlyBelow(flows, e.usual/e.factor) {
		e.blame(Partition, Both, flows, groups...)
	}
}

// mostlyBelow allows for the rounds in which a group's hosts meet each other, and leave its uplink free.
func (e *explainer) mostlyBelow(flows []result.Flow, limit float64) bool {
	below := 0
	for _, f := range flows {
		if at(e.rounds, f) < limit {
			below++
		}
	}
	return len(flows) > 1 && 4*below >= 3*len(flows)
}

// findGroups joins hosts that are fast with each other and with much the same others.
// It returns the groups of several hosts, the smallest first.
func (e *explainer) findGroups() (groups [][]int) {
	peers := make([]hostSet, e.hosts)
	for host := range peers {
		peers[host] = make(hostSet, (e.hosts+63)/64)
		peers[host].add(host)
	}
	for f := range allFlows(e.hosts) {
		if e.isFastPair(f) {
			peers[f.From].add(f.To)
		}
	}
	taken := make([]bool, e.hosts)
	for first := range e.hosts {
		if taken[first] {
			continue
		}
		group := []int{first}
		taken[first] = true
		for i := 0; i < len(group); i++ {
			for other := range e.hosts {
				if own := peers[group[i]]; !taken[other] && own.has(other) && own.resembles(peers[other]) {
					group, taken[other] = append(group, other), true
				}
			}
		}
		if slices.Sort(group); len(group) > 1 {
			groups = append(groups, group)
		}
	}
	slices.SortStableFunc(groups, func(a, b []int) int { return len(a) - len(b) })
	return groups
}

// isFastPair goes by the rounds, since a shared bottleneck does not show in a retest, and by the directions that no fault explains.
func (e *explainer) isFastPair(f result.Flow) bool {
	back := reverse(f)
	slow := func(f result.Flow) bool { return !at(e.explained, f) && e.isSlow(at(e.rounds, f)) }
	return !slow(f) && !slow(back) && (!at(e.explained, f) || !at(e.explained, back))
}

type hostSet []uint64

func (s hostSet) add(host int)      { s[host/64] |= 1 << (host % 64) }
func (s hostSet) has(host int) bool { return s[host/64]>>(host%64)&1 == 1 }

// resembles reports whether the sets share more than 60% of their union.
func (s hostSet) resembles(t hostSet) bool {
	var shared, all int
	for i := range s {
		shared += bits.OnesCount64(s[i] & t[i])
		all += bits.OnesCount64(s[i] | t[i])
	}
	return 5*shared > 3*all
}
