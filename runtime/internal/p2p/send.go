package p2p

import (
	"unsafe"

	"example.com/osubench/runtime/internal/sys"
	"example.com/osubench/runtime/internal/wire"
)

// A transfer is a frame, with any that must follow it, waiting for room in a channel.
type transfer struct {
	kind   wire.Kind
	header wire.Header
	span   wire.Span
	// data, if it is not nil or there is an owner, is the payload; otherwise span is.
	data []byte
	// owner is settled as the data leaves.
	owner *Request
	sent  int // of the payload, on a socket
}

func (t *transfer) payload() []byte {
	if t.owner != nil || t.data != nil {
		return t.data
	}
	return spanBytes(&t.span)
}

func spanOf(payload []byte) wire.Span { return *sys.View[wire.Span](payload) }

func spanBytes(s *wire.Span) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(s)), unsafe.Sizeof(*s))
}

// TrySend sends a message that fits one frame if that can be done at once, as it nearly always can.
func (e *Engine) TrySend(to int, envelope wire.Envelope, data []byte) bool {
	p := &e.peers[to]
	if len(data) > shortMax && !e.isMedium(data) || p.out == nil || p.data.count > 0 || !p.credit.covers(len(data)) ||
		!p.out.SendWhole(wire.Eager, &wire.Header{Envelope: envelope, Size: int64(len(data))}, data) {
		return false
	}
	p.credit.spend(len(data))
	e.countSend(p, eager, envelope.Context, len(data))
	return true
}

// A Mode is the set of what a sender wants of a send.
type Mode int

// Standard wants nothing special.
const Standard Mode = 0

const (
	// Synchronous is not done until a receive has matched it.
	Synchronous Mode = 1 << iota
	// Background is one whose sender may compute meanwhile, so the receiver had better not need it.
	Background
	// FanOut is one of many sends to idle ranks, which had better do the copying.
	FanOut
)

// Isend starts a send.
func (e *Engine) Isend(to int, envelope wire.Envelope, data []byte, mode Mode) *Request {
	p, r := &e.peers[to], e.NewRequest()
	r.peer, r.buffer, r.pending = p, data, len(data)
	if !e.connect(p) {
		return r
	}
	protocol := e.chooseProtocol(p, data, mode)
	e.countSend(p, protocol, envelope.Context, len(data))
	t := transfer{kind: wire.Offer, header: wire.Header{Envelope: envelope, ID: r.id, Size: int64(len(data))}}
	switch {
	case protocol == crossMemory || protocol == sharedHeap:
		t.span.Place = uint64(e.node.Place(data))
	case protocol == eager && mode&Synchronous != 0:
		// The extra byte is settled by the receiver's Taken.
		t.kind, t.data, t.owner = wire.Eager, data, r
		r.pending++
	case protocol == eager:
		t.kind, t.data, t.owner, t.header.ID = wire.Eager, data, r, 0
	}
	e.transmit(p, &p.data, &t)
	return r
}

func (e *Engine) connect(p *peer) bool {
	var err error
	switch {
	case p.out != nil || p.link != nil:
	case p.remote():
		p.link = e.net.Link(p.rank)
	default:
		if p.out, err = e.node.Connect(p.seat); err != nil {
			e.Fail(err)
		}
	}
	return err == nil
}

// replyLine lets replies overtake data, which may be long, where frames can be interleaved.
func (p *peer) replyLine() *fifo[transfer] {
	if p.remote() {
		return &p.data
	}
	return &p.replies
}

// reply sends a frame that carries no data.
func (e *Engine) reply(p *peer, kind wire.Kind, id uint32, size int, span wire.Span) {
	if e.connect(p) {
		e.transmit(p, p.replyLine(), &transfer{kind: kind, header: wire.Header{ID: id, Size: int64(size)}, span: span})
	}
}

// transmit sends what it can of t, behind what is waiting in line, and queues the rest.
func (e *Engine) transmit(p *peer, line *fifo[transfer], t *transfer) {
	if p.remote() && !isWatchdog(t.kind) {
		e.inFlight++
	}
	if line.count == 0 && e.push(p, t) {
		return
	}
	line.push(*t)
	if p.out != nil || p.link.Open() {
		p.tally.backlogged(t)
	}
	if !p.backlogged {
		p.backlogged, e.backlogs = true, append(e.backlogs, p)
	}
}

// push writes frames of t until the channel is full, and reports whether t is finished.
func (e *Engine) push(p *peer, t *transfer) bool {
	if p.remote() {
		return e.pushRemote(p, t)
	}
	if t.owner == nil {
		sent := p.out.SendWhole(t.kind, &t.header, t.payload())
		if sent && !isWatchdog(t.kind) {
			e.moves++
		}
		return sent
	}
	for {
		n, sent := p.out.Send(t.kind, &t.header, t.data)
		if !sent {
			return false
		}
		e.moves++
		t.owner.settle(n)
		if t.kind, t.data = wire.More, t.data[n:]; len(t.data) == 0 {
			return true
		}
	}
}

func (e *Engine) flush(p *peer) {
	for p.replies.count > 0 && e.push(p, p.replies.front()) {
		p.replies.pop()
	}
	for p.data.count > 0 && e.push(p, p.data.front()) {
		p.data.pop()
	}
}

func (e *Engine) flushAll() {
	kept := e.backlogs[:0]
	for _, p := range e.backlogs {
		e.flush(p)
		if p.backlogged = p.replies.count+p.data.count > 0; p.backlogged {
			kept = append(kept, p)
		}
	}
	e.backlogs = kept
}
