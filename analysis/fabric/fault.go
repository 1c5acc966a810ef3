package fabric

import (
	"cmp"
	"slices"

	"example.com/osubench/analysis/stats"
	"example.com/osubench/benchmarks/result"
)

// A Kind is the part of a network that is slow.
type Kind int

// The kinds.
const (
	Host      Kind = iota // all flows of one host
	Group                 // those between some hosts and the rest
	Partition             // those between any two of several groups
	Link                  // one flow
)

// A Direction is seen from the hosts of a fault.
type Direction int

// The directions.
const (
	Out Direction = 1 << iota
	In
	Both = Out | In
)

// A Status is what the retests say of flows that were slow in the rounds.
type Status int

// The statuses.
const (
	Untested  Status = iota // there are too few retests
	Cleared                 // it was chance
	Undecided               // they were slow again, and so was the control
	Alone                   // they are slow even alone
	Together                // they are slow only when they run together
)

// A Fault is a set of slow flows with one cause.
type Fault struct {
	Kind      Kind
	Quantity  Quantity
	Direction Direction
	Status    Status
	// Groups has the host or the group, or all the groups of a partition. A link has none.
	Groups [][]int
	// Flows are ordered by sender and then receiver. No flow is in two faults of a quantity.
	Flows []result.Flow
	// InRounds is the median of Flows. Retested is the best of so many Retests, and Control
	// the median of their controls. All are in the units of [result.LinkSample].
	InRounds, Retested, Control float64
	Retests                     int

	scale   *scale
	samples []result.Flow
}

// Confirmed reports whether the retests bear the fault out.
func (f *Fault) Confirmed() bool { return f.Status == Alone || f.Status == Together }

// Value is the bandwidth or latency that a confirmed fault leaves.
func (f *Fault) Value() float64 {
	if f.Status == Together {
		return f.InRounds
	}
	return f.Retested
}

// Slowdown is how many times slower than the control a confirmed fault is.
func (f *Fault) Slowdown() float64 { return f.Quantity.speed(f.Control) / f.Quantity.speed(f.Value()) }

// canShare reports whether enough of the flows run at once to slow each other by more than noise does.
func (f *Fault) canShare() bool {
	const sharers = 3 // on either side of the bottleneck
	if f.Quantity != Bandwidth || len(f.Groups) == 0 {
		return false
	}
	inside := len(f.Groups[len(f.Groups)-1])
	return inside >= sharers && len(f.Flows) >= sharers*inside
}

// weigh sets the status from those retests that are of the fault's flows.
func (f *Fault) weigh(retests []result.Retest) {
	s := f.scale
	var best float64
	var controls []float64
	for _, r := range retests {
		if _, found := slices.BinarySearchFunc(f.Flows, r.Flow, inOrder); found {
			best, controls = max(best, s.speedOf(r.LinkSample)), append(controls, s.speedOf(r.Control))
		}
	}
	if f.Retests = len(controls); f.Retests == 0 {
		return
	}
	control := stats.Median(controls)
	f.Retested, f.Control = s.speed(best), s.speed(control)
	switch slow := s.isSlow(best); {
	case !slow && !f.canShare():
		f.Status = Cleared
	case f.Retests < tries:
		f.Status = Untested
	case !slow:
		f.Status = Together
	case best*s.factor < control:
		f.Status = Alone
	default:
		f.Status = Undecided
	}
}

func inOrder(a, b result.Flow) int { return cmp.Or(a.From-b.From, a.To-b.To) }
