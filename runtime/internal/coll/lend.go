package coll

import (
	"example.com/osubench/runtime/internal/shm"
	"example.com/osubench/runtime/internal/sys"
)

// A sender whose buffer is in the shared heap lends it: it posts the buffer's
// place, and the receivers read from there. Each sender decides for itself, so
// every call long enough for it ends with a step in which lenders wait for their readers.

// lendMin is where a copy saved outweighs that step.
const lendMin = 32 << 10

// lends is the same on all ranks. A lone receiver would keep all senders waiting, to save little.
func (x *call) lends() bool { return x.bytes >= lendMin && x.receivers == everyone }

// mayLend is for one step. The place goes where short data would.
func (x *call) mayLend(length int) bool { return x.lends() && length > inlineMax }

// lend is called by a sender before it stages. It reports whether it need not.
func (x *call) lend() bool {
	if !x.mayLend(x.board.nextLength) {
		return false
	}
	// In place, a reduction or an all-to-all overwrites what others have yet to read.
	overwritten := x.inPlace && (x.reduces || x.personal)
	if engine := x.group.engine; x.step == 0 && !overwritten {
		if place := engine.Node().Place(x.src.data); place.Shared() && !engine.Rewrites(x.src.data) {
			x.lent = place
		}
	}
	return x.lent != 0
}

// postPlace comes after the staging, which would otherwise wait for this store to a line that others poll.
func (x *call) postPlace() {
	if x.mayLend(x.board.nextLength) {
		*sys.View[shm.Place](x.board.post(x.board.step+1, x.rank).inline[:]) = x.lent
	}
}

// operand returns what a rank published in this step, from one offset if it was staged and another if lent.
func (x *call) operand(rank, length, staged, lent int) []byte {
	if x.mayLend(length) {
		if place := *sys.View[shm.Place](x.board.post(x.board.step, rank).inline[:]); place != 0 {
			memory, err := x.group.engine.Node().Map(x.group.engine.Seat(x.group.members[rank]), place)
			if err == nil {
				return memory[lent:]
			}
			x.group.engine.Fail(err)
		}
	}
	return x.board.incoming(rank, length)[staged:]
}

// startClosing reports whether the closing step is to follow.
func (x *call) startClosing() bool {
	x.closing = x.lends()
	return x.closing
}

func (x *call) close() ranks {
	if x.publish(); x.lent != 0 {
		return x.party(everyone)
	}
	return ranks{}
}
