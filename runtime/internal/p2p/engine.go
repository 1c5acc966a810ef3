// Package p2p matches sends with receives and moves their data.
//
// There is no background thread: whoever waits drives the engine. One lock
// guards it. Every method but Lock needs that lock, and a goroutine that has to
// wait gives it up to any other that wants it.
package p2p

import (
	"math"
	"runtime"
	"time"

	"example.com/osubench/runtime/internal/cluster"
	"example.com/osubench/runtime/internal/shm"
	"example.com/osubench/runtime/internal/tcp"
	"example.com/osubench/runtime/internal/wire"
)

// Any is the wildcard for a receive's source or tag. It is not -1, which a
// program reaches by mistake as the left neighbour of rank 0.
const Any = math.MinInt32

// Config is what an engine takes from the layers above it.
type Config struct {
	Copy CopyMethod
	// When all ranks are stuck, each gives Evidence, and rank 0 has them all judged
	// in rank order. An error from Judge is a better explanation than "deadlock".
	Evidence func() []byte
	Judge    func(evidence [][]byte) error
	// OnLongWait is told on rank 0 when all ranks have long been stuck, yet some might still move.
	OnLongWait func(whoWaits string)
}

// An Engine is one rank's end of all its conversations.
type Engine struct {
	lock

	member *cluster.Member
	rank   int
	node   *shm.Node
	mates  []int         // the ranks of the node, by seat
	net    *tcp.Endpoint // nil in a job of one node
	// crowded means that other ranks need this one's CPU, so it must not spin.
	crowded bool
	config  Config
	err     error // once set, nothing moves again

	peers                  []peer
	accepted               []*peer // those that have sent to this rank
	backlogs               []*peer // those with frames waiting for room
	tasks                  []Goal
	turns, spins           uint
	moves                  uint // counts events, to tell working from waiting
	driver                 Goal // what the goroutine that polls is waiting for
	followers              []*follower
	idlers                 []*follower // spare
	procs                  int
	hoggedUntil, nextCheck time.Duration

	posted     queue[Request]
	unexpected queue[message]
	requests   []*Request // by ID
	spare      []*Request
	store      store
	budget     int64

	inFlight int64 // frames sent on sockets, less those received
	watchdog watchdog

	protocols          [protocolCount]int64
	collectiveReceived int64
	blocked            time.Duration
}

// A peer is the state of the conversation with one rank, which may be this one.
type peer struct {
	rank int
	seat int // in this node, or -1
	// A peer has a channel each way if it has a seat, and otherwise a link. Each is made on first use.
	out  *shm.Sender
	in   *shm.Receiver
	link *tcp.Link

	replies, data  fifo[transfer]
	backlogged     bool
	ticket         uint32 // of the last Help
	sentAtLastPoll int64  // messages

	inbound inbound
	credit  credit
	tally   tally
}

func (p *peer) remote() bool { return p.seat < 0 }

// New returns the engine of a member that has its seat.
func New(m *cluster.Member, config Config) *Engine {
	e := &Engine{
		member: m, rank: m.Rank, node: m.Node, mates: m.Mates(m.Rank), net: m.Net, crowded: m.Crowded(m.Rank),
		config: config, procs: runtime.GOMAXPROCS(0),
		peers:    make([]peer, m.Size),
		requests: []*Request{nil}, // ID 0 means none
		budget:   creditPerPeer(m.Size),
	}
	for rank := range e.peers {
		e.peers[rank].rank, e.peers[rank].seat, e.peers[rank].credit.due = rank, -1, e.budget/creditSteps
	}
	for seat, rank := range e.mates {
		e.peers[rank].seat = seat
	}
	if e.net != nil {
		e.net.SetSink((*socketSink)(e))
	}
	return e
}

// Seat returns a rank's number within this node, or -1 if it is on another.
func (e *Engine) Seat(rank int) int { return e.peers[rank].seat }

// Member returns the engine's place in its job.
func (e *Engine) Member() *cluster.Member { return e.member }

// Node returns the shared memory that the engine works on.
func (e *Engine) Node() *shm.Node { return e.node }

// Err returns the error that stopped the engine, if any.
func (e *Engine) Err() error { return e.err }

// Fail stops the engine for good, and ends every wait with err.
func (e *Engine) Fail(err error) {
	if e.err == nil {
		e.err = err
		e.wakeDriver()
	}
}

func (e *Engine) wakeDriver() { e.node.Bell(e.node.Seat()).Ring() }

// Moved tells the engine that a goal made headway, so that its waiter does not doze off.
func (e *Engine) Moved() { e.moves++ }

// Watch makes every turn of the engine call task.Reached until it is true.
func (e *Engine) Watch(task Goal) { e.tasks = append(e.tasks, task) }

// sweepEvery is how often a wait for one peer looks at the rest.
const sweepEvery = 16

// turn makes a little progress, mostly with one peer if from is not nil.
func (e *Engine) turn(from *peer) {
	e.turns++
	switch {
	case from == nil || e.turns%sweepEvery == 0:
		e.sweep()
		return
	case from.in != nil:
		if f := from.in.Peek(); f != nil {
			e.handle(from, f)
		}
	case from.link != nil && from.link.Open():
		from.link.Poll()
		e.checkNetwork()
	default:
		e.sweep()
	}
	if from.backlogged {
		e.flush(from)
	}
}

// sweep takes one frame from each peer, so that a wait ends before messages pile up unasked.
func (e *Engine) sweep() {
	if e.node.Contacts() > len(e.accepted) {
		e.accept()
	}
	for _, p := range e.accepted {
		if f := p.in.Peek(); f != nil {
			e.handle(p, f)
		}
	}
	if e.net != nil {
		e.net.Poll()
		e.checkNetwork()
	}
	if len(e.backlogs) > 0 {
		e.flushAll()
	}
	if len(e.tasks) > 0 {
		e.runTasks()
	}
}

func (e *Engine) accept() {
	for seat, rank := range e.mates {
		if p := &e.peers[rank]; p.in == nil {
			in, err := e.node.Accept(seat)
			if err != nil {
				e.Fail(err)
			} else if in != nil {
				p.in, e.accepted = in, append(e.accepted, p)
			}
		}
	}
}

func (e *Engine) runTasks() {
	kept := e.tasks[:0]
	for _, task := range e.tasks {
		if !task.Reached() {
			kept = append(kept, task)
		}
	}
	e.tasks = kept
}

// handle acts on the frame at the head of a peer's channel.
func (e *Engine) handle(p *peer, f *shm.Frame) {
	e.dispatch(p, f.Kind, &f.Header, p.in.Payload())
	p.in.Consume()
}

func (e *Engine) dispatch(p *peer, kind wire.Kind, h *wire.Header, payload []byte) {
	if !isWatchdog(kind) {
		e.moves++
	}
	switch kind {
	case wire.Eager:
		e.onEager(p, h, payload)
	case wire.More:
		e.onData(p, payload)
	case wire.Offer:
		e.onOffer(p, h, spanOf(payload))
	case wire.Pull:
		e.onPull(p, h, spanOf(payload))
	case wire.Help:
		e.onHelp(p, h, spanOf(payload))
	case wire.Part:
		e.onPart(p, h, payload)
	case wire.Taken, wire.Copied:
		e.requests[h.ID].settle(int(h.Size))
	case wire.Credit:
		p.credit.granted = h.Size
	case wire.Token:
		e.onToken(payload)
	case wire.Statement:
		e.onStatement(p, h, payload)
	}
}
