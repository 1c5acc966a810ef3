package coll

import (
	"example.com/osubench/runtime/internal/p2p"
	"example.com/osubench/runtime/internal/reduce"
	"example.com/osubench/runtime/internal/shm"
	"example.com/osubench/runtime/internal/sys"
)

// A call is one collective call on one rank.
type call struct {
	// signature and history are those of the user's call, even in a call that is a step of it.
	signature signature
	history   uint64
	op        Operation
	root      int
	bytes     int // as in a signature
	// src.at(r) goes to rank r, and dst.at(r) comes from it. A reduction has one block in dst.
	dst, src             blocks
	kernel               reduce.Func
	inPlace, commutative bool

	*traits
	group       *Group
	board       *board
	rank, ranks int
	algorithm   *algorithm
	request     *p2p.Request
	next        *call

	step            int
	posted, closing bool
	lent            shm.Place // of src, if others read it there
	awaiting        ranks     // whose posts of this step are needed
	arrived         int       // the first of those not yet seen
	messages        []message
	settled         int    // how many of messages are done
	operandFrom     int    // see receiveOperand; -1 if there is none
	child           *Group // which is doing this step
	borrowed        *[]byte
	extents         []extent // scratch of listsOverlap
}

// ranks is the range from low up to, and not including, high.
type ranks struct{ low, high int }

func (r ranks) has(rank int) bool { return r.low <= rank && rank < r.high }

func (x *call) party(p party) ranks {
	if p == rootOnly {
		return ranks{x.root, x.root + 1}
	}
	return ranks{0, x.ranks}
}

func (x *call) sends() bool { return x.party(x.senders).has(x.rank) }

// sources returns the ranks whose data this one needs.
func (x *call) sources() ranks {
	switch {
	case !x.party(x.receivers).has(x.rank):
		return ranks{}
	case x.op == Scan:
		return ranks{0, x.rank + 1}
	case x.op == Exscan:
		return ranks{0, x.rank}
	}
	return x.party(x.senders)
}

// targets returns the ranks that need this one's data.
func (x *call) targets() ranks {
	switch {
	case !x.sends():
		return ranks{}
	case x.op == Scan || x.op == Exscan:
		return ranks{x.rank + 1, x.ranks}
	}
	return x.party(x.receivers)
}

// advance takes as many steps as need no waiting, and reports whether the call is done.
func (x *call) advance() bool {
	for {
		if !x.posted {
			if x.board != nil && x.board.laggard() >= 0 {
				return false
			}
			x.posted, x.awaiting = true, x.algorithm.begin(x)
			x.arrived = x.awaiting.low
			x.group.engine.Moved()
		}
		if !x.postsArrived() || len(x.messages) > 0 && !x.messagesDone() || x.child != nil && !x.child.Reached() {
			return false
		}
		x.child = nil
		x.group.engine.Moved()
		if !x.algorithm.finish(x) {
			return true
		}
		x.step, x.posted = x.step+1, false
	}
}

// delegate has another group make a call as this step. A rank that is not in that group passes nil.
func (x *call) delegate(g *Group, a *Args) {
	if g == nil {
		return
	}
	a.ElementSize, a.Kernel = 1, x.kernel
	if _, err := g.enqueue(a, x); err != nil {
		g.engine.Fail(err)
	}
	x.child = g
}

// publish posts the next step, if there is a board.
func (x *call) publish() {
	if x.board == nil {
		return
	}
	x.postPlace()
	x.board.publish(x.signature, x.history, x.sends())
	if x.group.engine.Node().AnyAsleep() {
		for _, bell := range x.group.bells {
			bell.Ring()
		}
	}
}

func (x *call) postsArrived() bool {
	b := x.board
	for ; x.arrived < x.awaiting.high; x.arrived++ {
		if x.arrived != x.rank && (!b.posted(b.step, x.arrived) || !x.agreesWith(x.arrived)) {
			b.anticipate(x.arrived)
			return false
		}
	}
	if x.awaiting == x.party(everyone) {
		b.floor = b.step
	}
	return true
}

// pollBriefly is the short way through a wait for a post. It reports whether that came soon.
func (x *call) pollBriefly() bool {
	if b := x.board; x.posted && x.arrived < x.awaiting.high {
		for range p2p.BriefSpins {
			if sys.Pause(); b.posted(b.step, x.arrived) {
				return true
			}
			b.anticipate(x.arrived)
		}
	}
	return false
}

func (x *call) agreesWith(rank int) bool {
	if x.board.agrees(rank) {
		return true
	}
	x.group.engine.Fail(x.board.disagreement(rank, x.group.members))
	return false
}

// awaited returns the job's rank of a member that a stuck call is waiting for.
func (x *call) awaited() int {
	switch {
	case x.child != nil:
		return x.child.first.awaited()
	case !x.posted:
		return x.group.members[max(x.board.laggard(), 0)]
	case x.arrived < x.awaiting.high:
		return x.group.members[x.arrived]
	}
	return x.group.members[x.messages[x.settled].peer]
}

// copyOwn is sys.Copy for a block that may already be in place.
func copyOwn(dst, src []byte) {
	if sys.Address(dst) != sys.Address(src) {
		sys.Copy(dst, src)
	}
}

// clip returns the part of a block that starts at offset and is at most length long.
func clip(block []byte, offset, length int) []byte {
	offset = min(offset, len(block))
	return block[offset:min(offset+length, len(block))]
}

// combine reduces the operands of some ranks into dst, in rank order. Only the first two may be dst itself.
func (x *call) combine(dst []byte, from ranks, operand func(rank int) []byte) {
	if from.high == from.low {
		return
	}
	sum := operand(from.low)[:len(dst)]
	for rank := from.low + 1; rank < from.high; rank++ {
		x.kernel(dst, sum, operand(rank)[:len(dst)])
		sum = dst
	}
	copyOwn(dst, sum)
}
