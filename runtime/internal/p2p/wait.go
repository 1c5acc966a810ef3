package p2p

import (
	"slices"
	"time"

	"example.com/osubench/runtime/internal/shm"
	"example.com/osubench/runtime/internal/sys"
)

// Of the goroutines that wait, one drives the engine and the others follow:
// they park until the driver sees their goal reached or hands over to them.

// A Goal is something to wait for. Its methods run under the lock, on any goroutine.
type Goal interface {
	// Reached may do work towards the goal.
	Reached() bool
	// Describe says what is awaited, for a deadlock report.
	Describe() string
}

type follower struct {
	goal Goal
	wake chan struct{}
}

// Wait blocks until r is done or the engine fails.
func (e *Engine) Wait(r *Request) error {
	for !r.done {
		switch f := e.spin(r.peer); {
		case f == nil:
			return e.await(r, r.peer)
		case e.posted.first == &r.node && isPlain(f, r.node.key, r.buffer):
			e.posted.remove(&r.node)
			r.matched(r.peer, f.Envelope, int(f.Size))
			r.done = true
			e.moves++
			e.takePlain(r.peer, f.Context, r.buffer[:r.Size])
		default:
			e.handle(r.peer, f)
		}
	}
	return nil
}

// longWayEvery keeps one talkative peer from starving the rest.
const longWayEvery = 64

// spin is the short way through a wait for one peer. It returns that peer's next
// frame if it comes soon, and nil when the wait should go the long way, which
// also attends to other peers and goroutines.
func (e *Engine) spin(p *peer) *shm.Frame {
	if p == nil || p.in == nil || p.backlogged || !e.undisturbed() {
		return nil
	}
	if e.spins++; e.spins%longWayEvery == 0 {
		e.sweep()
		return nil
	}
	if f := p.in.Peek(); f != nil || e.crowded {
		return f
	}
	return p.pollBriefly()
}

// undisturbed means that no other goroutine has a use for the engine, and that it works.
func (e *Engine) undisturbed() bool {
	return e.driver == nil && e.err == nil && e.contenders.Load() == 0
}

// MaySpin reports whether a waiter may poll [BriefSpins] times for its goal alone, before it calls [Engine.Await].
func (e *Engine) MaySpin() bool { return !e.crowded && e.undisturbed() }

// BriefSpins last a microsecond or two.
const BriefSpins = 64

func (p *peer) pollBriefly() *shm.Frame {
	// In a one-way stream, polling takes away the lines that the writer is about to fill.
	answerDue := p.tally.SentMessages != p.sentAtLastPoll
	p.sentAtLastPoll = p.tally.SentMessages
	for range BriefSpins {
		if answerDue {
			p.in.Anticipate()
		}
		sys.Pause()
		if f := p.in.Peek(); f != nil {
			return f
		}
	}
	return nil
}

// Attend is for a call that did not have to wait. It moves other operations along, if there are any.
func (e *Engine) Attend() {
	if len(e.maybeInUse()) > 0 && e.driver == nil && e.err == nil {
		e.sweep()
	}
}

// Await blocks until g is reached or the engine fails.
func (e *Engine) Await(g Goal) error { return e.await(g, nil) }

func (e *Engine) await(g Goal, from *peer) error {
	for e.driver != nil && e.err == nil && !g.Reached() {
		start := sys.Now()
		e.follow(g)
		e.charge(from, start)
	}
	if e.driver == nil {
		e.drive(g, from)
	}
	return e.err
}

// pollSweeps bounds a Poll, which a fast sender could otherwise keep going.
const pollSweeps = 256

// Poll does the work that is ready, without waiting, and reports whether g is reached.
func (e *Engine) Poll(g Goal) bool {
	for range pollSweeps {
		if e.err != nil || g.Reached() {
			break
		}
		before := e.moves
		if e.sweep(); e.moves == before {
			e.idlePoll()
			break
		}
		if e.driver != nil {
			e.wakeDriver() // what was read from a socket here would have woken it
		}
	}
	return e.err == nil && g.Reached()
}

// idlePoll stands in for waiting, as the caller is likely to be looping: what it
// waits for may need this CPU, or may have died.
func (e *Engine) idlePoll() {
	e.giveWay(e.crowded)
	if e.turns++; e.turns%clockEvery == 0 && e.driver == nil && sys.Now() > e.nextCheck {
		e.nextCheck = sys.Now() + lookEvery
		e.checkPeers()
	}
}

func (e *Engine) follow(g Goal) {
	var f *follower
	if n := len(e.idlers); n > 0 {
		f, e.idlers = e.idlers[n-1], e.idlers[:n-1]
	} else {
		f = &follower{wake: make(chan struct{}, 1)}
	}
	f.goal = g
	e.followers = append(e.followers, f)
	e.Unlock()
	<-f.wake
	e.Lock()
	f.goal = nil
	e.idlers = append(e.idlers, f)
}

// releaseFollowers wakes those whose goals are reached, and reports whether there were any.
func (e *Engine) releaseFollowers() bool {
	before := len(e.followers)
	e.followers = slices.DeleteFunc(e.followers, func(f *follower) bool {
		if e.err == nil && !f.goal.Reached() {
			return false
		}
		f.wake <- struct{}{}
		return true
	})
	return len(e.followers) < before
}

func (e *Engine) drive(g Goal, from *peer) {
	e.driver = g
	w, focus := waiting{moves: e.moves - 1}, from
	if e.crowded {
		focus = nil // a turn may be the only one for a whole round of the scheduler
	}
	if from != nil && from.backlogged {
		w.start = sys.Now() // waits for room can each be brief, and still be all of a sender's time
	}
	for e.err == nil && !g.Reached() {
		if w.moves == e.moves {
			e.idle(&w)
		} else {
			w.moves, w.turns, w.since, w.looks, w.quietLooks = e.moves, 0, 0, 0, 0
		}
		e.turn(focus)
		if len(e.followers) > 0 || e.contenders.Load() > 0 {
			focus = nil
			e.serveOthers()
		}
	}
	if w.start != 0 {
		e.charge(from, w.start)
		e.watchdog.quiet.Close()
	}
	e.driver = nil
	if len(e.followers) > 0 {
		e.handOver()
	}
}

func (e *Engine) serveOthers() {
	if e.releaseFollowers() || e.contenders.Load() > 0 {
		e.letIn()
	}
}

func (e *Engine) handOver() {
	e.releaseFollowers()
	if n := len(e.followers); n > 0 {
		e.followers[n-1].wake <- struct{}{}
		e.followers = e.followers[:n-1]
	}
}

// charge counts the time since start as blocked, on a peer if one is known.
func (e *Engine) charge(p *peer, start time.Duration) {
	blocked := sys.Now() - start
	e.blocked += blocked
	if p != nil {
		p.tally.Blocked += blocked
	}
}
