package p2p

import (
	"example.com/osubench/runtime/internal/shm"
	"example.com/osubench/runtime/internal/sys"
	"example.com/osubench/runtime/internal/wire"
)

// A message has arrived before its receive was posted.
type message struct {
	node    node[message]
	peer    *peer
	data    []byte // of an eager message
	size    int
	place   uint64 // of an offer
	sender  uint32 // the request that waits for an answer, if any
	offered bool
	// restored means that it came from a checkpoint, and its data is not the store's.
	restored bool
	next     *message // in the store
}

// inbound is the run of data that a peer's More frames continue.
type inbound struct {
	into      []byte // shorter than remaining if the receive truncates
	remaining int
	request   *Request // nil while the data goes into an unexpected message
	message   *message
}

// TryReceive is a whole receive from one rank in the usual case: nothing else is
// queued, and the next frame is all of a message that matches and fits. It
// returns that message's tag and size.
func (e *Engine) TryReceive(from int, envelope wire.Envelope, buffer []byte) (tag, size int, ok bool) {
	if e.posted.first != nil || e.unexpected.first != nil {
		return 0, 0, false
	}
	p := &e.peers[from]
	f := e.spin(p)
	if f == nil || !isPlain(f, envelope, buffer) {
		return 0, 0, false
	}
	tag, size = int(f.Tag), int(f.Size)
	e.takePlain(p, envelope.Context, buffer[:size])
	return tag, size, true
}

// isPlain reports whether f is all of a message that needs no answer, and that a receive matches and has room for.
func isPlain(f *shm.Frame, receive wire.Envelope, buffer []byte) bool {
	return f.Kind == wire.Eager && f.ID == 0 && f.IsWhole() && int(f.Size) <= len(buffer) && matches(receive, f.Envelope)
}

func (e *Engine) takePlain(p *peer, context uint32, into []byte) {
	p.in.Take(into)
	e.countReceive(p, context, len(into))
	e.returnCredit(p, len(into))
}

// Irecv starts a receive. from is the sender's rank in the job, or [Any].
func (e *Engine) Irecv(from int, envelope wire.Envelope, buffer []byte) *Request {
	r := e.NewRequest()
	r.buffer = buffer
	if e.unexpected.first != nil {
		if n := e.unexpected.oldestMessage(envelope); n != nil {
			e.claim(n.item, r)
			return r
		}
	}
	if from != Any {
		if r.peer = &e.peers[from]; r.peer.remote() {
			e.connect(r.peer)
		}
	}
	e.posted.push(&r.node, envelope)
	return r
}

// takeReceive returns the posted receive that a new message matches, or nil.
func (e *Engine) takeReceive(p *peer, h *wire.Header) *Request {
	e.countReceive(p, h.Context, int(h.Size))
	n := e.posted.oldestReceive(h.Envelope)
	if n == nil {
		return nil
	}
	e.posted.remove(n)
	n.item.matched(p, h.Envelope, int(h.Size))
	return n.item
}

func (e *Engine) onEager(p *peer, h *wire.Header, payload []byte) {
	size := int(h.Size)
	r := e.takeReceive(p, h)
	if r == nil {
		m := e.keep(p, h, size)
		p.inbound = inbound{into: m.data, remaining: size, message: m}
		e.onData(p, payload)
		return
	}
	if len(payload) == size {
		sys.Copy(r.buffer, payload)
		r.done = true
	} else {
		r.pending = size
		p.inbound = inbound{into: r.buffer, remaining: size, request: r}
		e.onData(p, payload)
	}
	e.acknowledge(p, h.ID, size)
}

// acknowledge does what a sender is owed once its eager message is matched.
func (e *Engine) acknowledge(p *peer, sender uint32, size int) {
	e.returnCredit(p, size)
	if sender != 0 {
		e.reply(p, wire.Taken, sender, 1, wire.Span{})
	}
}

func (e *Engine) onData(p *peer, payload []byte) {
	sys.Copy(p.inbound.into, payload)
	p.inbound.advance(len(payload))
}

func (in *inbound) advance(n int) {
	in.into = in.into[min(len(in.into), n):]
	if in.remaining -= n; in.request != nil {
		in.request.settle(n)
	}
	if in.remaining == 0 {
		*in = inbound{}
	}
}

// keep queues a message that no receive wants yet.
func (e *Engine) keep(p *peer, h *wire.Header, room int) *message {
	m := e.store.take(room)
	m.peer, m.size, m.sender, m.offered = p, int(h.Size), h.ID, false
	e.enqueue(m, h.Envelope)
	return m
}

func (e *Engine) enqueue(m *message, envelope wire.Envelope) {
	e.unexpected.push(&m.node, envelope)
	tally := &m.peer.tally
	tally.queued++
	tally.QueueHighWater = max(tally.QueueHighWater, tally.queued)
}

// claim gives an unexpected message to a receive.
func (e *Engine) claim(m *message, r *Request) {
	p := m.peer
	e.unexpected.remove(&m.node)
	p.tally.queued--
	r.matched(p, m.node.key, m.size)
	if m.restored {
		copy(r.buffer, m.data)
		r.done = true
		return
	}
	if m.offered {
		e.fetch(r, m.sender, m.place)
	} else {
		r.pending = m.size
		arrived := m.size
		if in := &p.inbound; in.message == m {
			arrived -= in.remaining
			in.into, in.request, in.message = r.buffer[min(arrived, len(r.buffer)):], r, nil
		}
		sys.Copy(r.buffer, m.data[:arrived])
		r.settle(arrived)
		e.acknowledge(p, m.sender, m.size)
	}
	e.store.recycle(m)
}

// Peek reports on the message that a receive would get, if it has arrived.
func (e *Engine) Peek(envelope wire.Envelope) (found wire.Envelope, size int, ok bool) {
	n := e.unexpected.oldestMessage(envelope)
	if n == nil {
		return wire.Envelope{}, 0, false
	}
	return n.key, n.item.size, true
}
