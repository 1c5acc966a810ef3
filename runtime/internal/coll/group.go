package coll

import (
	"fmt"
	"slices"

	"example.com/osubench/runtime/internal/p2p"
	"example.com/osubench/runtime/internal/shm"
)

// A Group runs the collective calls of one communicator, in the order they were made.
type Group struct {
	engine   *p2p.Engine
	heap     *shm.Heap
	selector *Selector
	members  []int // ranks in the job
	rank     int
	context  uint32

	// A group within one node has a board, and the bells of its members.
	board *board
	bells []*shm.Bell
	// A communicator's group that spans nodes has a hierarchy, and remembers its latest calls.
	hierarchy *hierarchy
	recent    [3]record

	calls       uint32
	history     uint64
	first, last *call
	spare       *call
	watched     bool
}

// Local returns those of some ranks of the job that are on this node.
func Local(engine *p2p.Engine, members []int) []int {
	return slices.DeleteFunc(slices.Clone(members), func(member int) bool { return engine.Seat(member) < 0 })
}

// NewGroup returns the group of some ranks of the job, of which this process is one.
// Its messages use the context. board is the [BoardSize] bytes of its [Local] members.
func NewGroup(engine *p2p.Engine, selector *Selector, members []int, context uint32, board []byte) *Group {
	template := &Group{engine: engine, heap: &engine.Node().Heap, selector: selector, context: context}
	if len(Local(engine, members)) == len(members) {
		return template.part(members, board)
	}
	g := template.part(members, nil)
	g.hierarchy = newHierarchy(g, board)
	return g
}

// part returns a group of other members that shares g's context. Only members of one node can have a board.
func (g *Group) part(members []int, board []byte) *Group {
	p := &Group{
		engine: g.engine, heap: g.heap, selector: g.selector, context: g.context,
		members: members, rank: slices.Index(members, g.engine.Member().Rank),
	}
	if board != nil {
		p.board = newBoard(board, p.rank, len(members))
		for _, member := range members {
			p.bells = append(p.bells, g.engine.Node().Bell(g.engine.Seat(member)))
		}
	}
	return p
}

// Run makes a call and waits for it.
func (g *Group) Run(a *Args) error {
	if a.Op == Free && g.hierarchy != nil {
		// Only the board has to be agreed on, once the calls before are done.
		if err := g.engine.Await(g); err != nil {
			return err
		}
		g = g.hierarchy.local
	}
	if _, err := g.enqueue(a, nil); err != nil {
		return err
	}
	for !g.Reached() {
		if !g.engine.MaySpin() || !g.first.pollBriefly() {
			return g.engine.Await(g)
		}
	}
	g.engine.Attend()
	return g.engine.Err()
}

// Start makes a call and returns a request that is done when the call is.
func (g *Group) Start(a *Args) (*p2p.Request, error) {
	x, err := g.enqueue(a, nil)
	if err != nil {
		return nil, err
	}
	request := g.engine.NewRequest()
	request.Cause, x.request = g, request
	if !g.Reached() && !g.watched {
		g.watched = true
		g.engine.Watch((*task)(g))
	}
	return request, nil
}

// enqueue adds a call of the user's or, if it has a parent, one that is a step of another.
func (g *Group) enqueue(a *Args, parent *call) (*call, error) {
	x := g.spare
	if x == nil {
		x = &call{group: g, board: g.board, rank: g.rank, ranks: len(g.members), operandFrom: -1}
	}
	g.spare, x.next = x.next, nil
	if err := x.bind(a); err != nil {
		g.recycle(x)
		return nil, err
	}
	if parent != nil {
		x.signature, x.history, x.commutative = parent.signature, parent.history, parent.commutative
	} else {
		g.history = x.signature.after(g.history)
		x.history = g.history
	}
	if g.hierarchy != nil {
		g.calls++
		g.recent[g.calls%uint32(len(g.recent))] = record{g.context, g.calls, g.history, x.signature}
	}
	x.step, x.posted, x.lent, x.closing = 0, false, 0, false
	x.algorithm = g.selector.choose(x, parent == nil)
	if g.first == nil {
		g.first = x
	} else {
		g.last.next = x
	}
	g.last = x
	return x, nil
}

func (g *Group) recycle(x *call) {
	x.dst.reset()
	x.src.reset()
	if x.borrowed != nil {
		scratchPool.Put(x.borrowed)
	}
	x.kernel, x.request, x.borrowed = nil, nil, nil
	g.spare, x.next = x, g.spare
}

// Reached implements [p2p.Goal]: it advances the calls, and reports whether all are done.
func (g *Group) Reached() bool {
	for x := g.first; x != nil; x = g.first {
		if g.engine.Err() != nil || !x.advance() {
			return false
		}
		if g.first = x.next; x.request != nil {
			x.request.Complete()
		}
		g.recycle(x)
	}
	return true
}

// Describe implements [p2p.Goal].
func (g *Group) Describe() string {
	if g.first == nil {
		return "a collective call"
	}
	return fmt.Sprintf("%s (for rank %d)", g.first.op, g.first.awaited())
}

// Uses reports whether a call under way has a block that satisfies uses.
func (g *Group) Uses(uses func(block []byte) bool) bool {
	for x := g.first; x != nil; x = x.next {
		if x.dst.any(uses) || x.src.any(uses) {
			return true
		}
	}
	return false
}

// A task is a group as the engine sees it while non-blocking calls are under way.
type task Group

func (t *task) Reached() bool {
	t.watched = !(*Group)(t).Reached()
	return !t.watched
}

func (t *task) Describe() string { return (*Group)(t).Describe() }
