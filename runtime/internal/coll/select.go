package coll

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// An algorithm does a collective call in steps.
type algorithm struct {
	name    string
	applies func(*traits) bool
	// usable, if set, narrows that by what all ranks know of a call.
	usable func(*call) bool
	// fansOut means that a root sends to all others at once.
	fansOut bool
	// begin does a step's sending, and returns the ranks whose posts it needs. All
	// ranks publish equally often. Until it publishes, it may still read the step before.
	begin func(*call) ranks
	// finish runs once those posts and the step's messages have arrived. It reports whether a step follows.
	finish func(*call) bool
}

func only(ops ...Operation) func(*traits) bool {
	return func(t *traits) bool {
		return slices.ContainsFunc(ops, func(op Operation) bool { return t == &operations[op] })
	}
}

func onBoard(x *call) bool { return x.board != nil }

// algorithms is in order of preference, for calls that no rule fits.
var algorithms = []*algorithm{flat, leaders, dissemination, tree, funnel, doubling, prefix, exchange, sliced, ring}

// A rule picks an algorithm from what every rank knows alike. Choosing on
// anything local, such as where a buffer lives, would send the ranks different ways.
type rule struct {
	op                 Operation
	where              setting
	minRanks, maxRanks int
	minBytes           int
	algorithm          *algorithm
}

// A setting is a set of the places that a group may be in.
type setting uint8

const (
	// roomy and crowded are one node, whose ranks do not or do outnumber its CPUs. If they do, a step costs a round of the scheduler.
	roomy setting = 1 << iota
	crowded
	// mixed is several nodes with ranks that share memory, and apart is several with one rank each.
	mixed
	apart

	oneNode  = roomy | crowded
	anywhere = oneNode | mixed | apart
)

const many = math.MaxInt

// The first rule that fits wins. Those for roomy nodes of more than two ranks
// follow from the algorithms' costs; the rest were measured.
var rules = []rule{
	{Bcast, oneNode, 2, 2, 128 << 10, exchange},
	{Bcast, crowded, 8, many, 256 << 10, exchange},
	{Gather, oneNode, 2, 2, 128 << 10, exchange},
	{Gather, oneNode, 16, many, 1 << 20, exchange},
	{Scatter, oneNode, 2, 7, 64 << 10, exchange},
	{Scatter, oneNode, 8, many, 16 << 10, exchange},
	{Alltoall, crowded, 3, 13, 16 << 10, exchange},
	{Alltoall, oneNode, 3, 15, 128 << 10, exchange},
	{Alltoall, oneNode, 16, many, 32 << 10, exchange},
	{Reduce, roomy, 8, many, 32 << 10, sliced},
	{Allreduce, crowded, 3, many, 32 << 10, sliced},
	{Allreduce, roomy, 3, 15, 4 << 10, sliced},
	{Allreduce, roomy, 16, many, 1 << 10, sliced},
	{Allreduce, apart, 3, 15, 512 << 10, ring},
	{Allreduce, apart, 16, many, 1 << 20, ring},
}

// A Selector chooses algorithms, and counts its choices.
type Selector struct {
	// choices holds each operation's rules, ending in one that always fits.
	choices [operationCount][]choice
	node    setting
}

type choice struct {
	rule
	calls int64
}

// NewSelector returns a selector that uses the named algorithm, if there is a
// name, wherever it can. All ranks must pass the same name, and all of a node the same isCrowded.
func NewSelector(forced string, isCrowded bool) (*Selector, error) {
	if forced != "" && !slices.Contains(Names(""), forced) {
		return nil, fmt.Errorf("there is no algorithm %q; use one of %s", forced, strings.Join(Names(""), ", "))
	}
	s := &Selector{node: roomy}
	if isCrowded {
		s.node = crowded
	}
	for op := range operationCount {
		var first, last []choice
		for _, a := range algorithms {
			if always := (choice{rule: rule{op, anywhere, 0, many, 0, a}}); a.name == forced && a.applies(&operations[op]) {
				first = append(first, always)
			} else if a.applies(&operations[op]) {
				last = append(last, always)
			}
		}
		for _, r := range rules {
			if r.op == op {
				first = append(first, choice{rule: r})
			}
		}
		s.choices[op] = slices.Concat(first, last)
	}
	return s, nil
}

// Names returns the algorithms of the operation with a name, in any case, or all if there is none such.
func Names(operation string) (names []string) {
	at := slices.IndexFunc(operations[:], func(t traits) bool { return strings.EqualFold(t.name, operation) })
	for _, a := range algorithms {
		if at < 0 || a.applies(&operations[at]) {
			names = append(names, a.name)
		}
	}
	return names
}

func (s *Selector) choose(x *call, count bool) *algorithm {
	where := s.node
	if h := x.group.hierarchy; h != nil && len(h.nodes) < x.ranks {
		where = mixed
	} else if x.board == nil {
		where = apart
	}
	for i := 0; ; i++ {
		c := &s.choices[x.op][i]
		if x.bytes >= c.minBytes && c.where&where != 0 && c.minRanks <= x.ranks && x.ranks <= c.maxRanks &&
			(c.algorithm.usable == nil || c.algorithm.usable(x)) {
			if count {
				c.calls++
			}
			return c.algorithm
		}
	}
}

// Counts returns how often each algorithm did each of the user's operations.
func (s *Selector) Counts() map[string]int64 {
	counts := map[string]int64{}
	for _, choices := range s.choices[:Split] {
		for _, c := range choices {
			if c.calls > 0 {
				counts[strings.ToLower(c.op.String())+"/"+c.algorithm.name] += c.calls
			}
		}
	}
	return counts
}
