package reading

import (
	"slices"

	"example.com/osubench/internal/words"
)

// A State is a condition of the machine that every figure depends on, such as how far apart
// a hypervisor has put the cores. Its value is the typical hand-off in it, in microseconds.
type State float64

const (
	// Unrecorded is the state of a reading without a hand-off: an imported one, or one of ranks that share no memory.
	Unrecorded State = 0
	// Changing is the state of a reading whose hand-offs before and after differ. It is like no other reading.
	Changing State = -1
)

func (s State) String() string {
	switch s {
	case Unrecorded:
		return "not recorded"
	case Changing:
		return "changing"
	}
	return "hand-off " + words.Time(float64(s))
}

// stateReach is the factor by which a hand-off may differ from that of its state. Those of one
// state scatter by up to a third, and a shared core, a shared cache and none lie 1.7x or more apart.
const stateReach = 1.5

func (s State) covers(handOff float64) bool {
	return handOff <= float64(s)*stateReach && handOff >= float64(s)/stateReach
}

// States are those that some readings met, the commonest first.
type States []State

// StatesOf finds the states of readings, as the peaks among their hand-offs. Give it all that are to be compared.
func StatesOf(readings []Reading) (states States) {
	var rest []float64
	for _, r := range readings {
		if r.Point.HandOffMicroseconds > 0 {
			rest = append(rest, r.Point.HandOffMicroseconds)
		}
	}
	slices.Sort(rest)
	for len(rest) > 0 {
		var densest []float64
		for from, to := 0, 0; to < len(rest); to++ {
			for rest[to] > rest[from]*stateReach {
				from++
			}
			if to+1-from > len(densest) {
				densest = rest[from : to+1]
			}
		}
		state := State(densest[len(densest)/2])
		states, rest = append(states, state), slices.DeleteFunc(rest, state.covers)
	}
	return states
}

// Of returns the state in which r was measured.
func (s States) Of(r Reading) State {
	state := s.covering(r.Point.HandOffMicroseconds)
	if r.handOffBefore > 0 && s.covering(r.handOffBefore) != state {
		return Changing
	}
	return state
}

func (s States) covering(handOff float64) State {
	for _, state := range s {
		if state.covers(handOff) {
			return state
		}
	}
	return Unrecorded
}
