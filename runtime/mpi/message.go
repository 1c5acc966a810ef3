package mpi

import (
	"fmt"
	"math"
	"math/bits"

	"example.com/osubench/runtime/internal/p2p"
	"example.com/osubench/runtime/internal/sys"
	"example.com/osubench/runtime/internal/wire"
)

const (
	// AnySource makes a receive match a message from any rank.
	AnySource = p2p.Any
	// AnyTag makes it match any tag.
	AnyTag = p2p.Any
	// NoRank is a peer that is not there, as past the edge of a grid. A send to
	// it does nothing, and a receive from it returns at once with no data.
	NoRank = None
	// MaxTag is the highest tag. The lowest is 0.
	MaxTag = math.MaxInt32
)

// Status describes a received message. After anything else its Source and Tag are [None].
type Status struct {
	Source, Tag int
	// Count is the number of whole elements, and Bytes their size with any remainder.
	Count, Bytes int
}

var noStatus = Status{Source: None, Tag: None}

// Send sends buf to a rank, and returns when buf may be changed.
func Send[T Scalar](c *Comm, buf []T, dst, tag int) error {
	return c.send("Send", sys.Bytes(buf), dst, tag, p2p.Standard)
}

// Ssend is like [Send], and also waits until a receive has matched the message.
func Ssend[T Scalar](c *Comm, buf []T, dst, tag int) error {
	return c.send("Ssend", sys.Bytes(buf), dst, tag, p2p.Synchronous)
}

// Isend starts a [Send].
func Isend[T Scalar](c *Comm, buf []T, dst, tag int) (Request, error) {
	return c.isend("Isend", sys.Bytes(buf), dst, tag, p2p.Standard)
}

// Issend starts an [Ssend].
func Issend[T Scalar](c *Comm, buf []T, dst, tag int) (Request, error) {
	return c.isend("Issend", sys.Bytes(buf), dst, tag, p2p.Synchronous)
}

// Recv waits for a message and stores it at the start of buf. src may be
// [AnySource] and tag [AnyTag].
func Recv[T Scalar](c *Comm, buf []T, src, tag int) (Status, error) {
	return c.recv(sys.Bytes(buf), sizeOf[T](), src, tag)
}

// Irecv starts a [Recv].
func Irecv[T Scalar](c *Comm, buf []T, src, tag int) (Request, error) {
	return c.irecv(sys.Bytes(buf), sizeOf[T](), src, tag)
}

// Sendrecv receives into in while it sends out, so that ranks can swap or shift
// data without waiting on each other in a circle. The two must not overlap.
func Sendrecv[T Scalar](c *Comm, in []T, src, inTag int, out []T, dst, outTag int) (Status, error) {
	return c.sendrecv(
		sys.Bytes(in), p2p.Label{Call: "Sendrecv", Peer: src, Tag: inTag},
		sys.Bytes(out), p2p.Label{Call: "Sendrecv", Peer: dst, Tag: outTag}, sizeOf[T]())
}

func (c *Comm) send(call string, data []byte, dst, tag int, mode p2p.Mode) error {
	label := p2p.Label{Call: call, Peer: dst, Tag: tag}
	start := c.enter()
	err := c.check(data, dst, tag, false)
	if err == nil {
		if r := c.startSend(label, data, mode); r != nil {
			_, err = c.finish(r)
		}
		c.engine.Attend()
	}
	return c.leave(start, label, len(data), err)
}

func (c *Comm) isend(call string, data []byte, dst, tag int, mode p2p.Mode) (request Request, _ error) {
	label := p2p.Label{Call: call, Peer: dst, Tag: tag}
	start := c.enter()
	err := c.check(data, dst, tag, false)
	if err == nil {
		request = c.track(c.startSend(label, data, mode|p2p.Background))
	}
	return request, c.leave(start, label, len(data), err)
}

func (c *Comm) recv(buffer []byte, elementSize, src, tag int) (Status, error) {
	label := p2p.Label{Call: "Recv", Peer: src, Tag: tag}
	start, status := c.enter(), noStatus
	err := c.check(buffer, src, tag, true)
	if err == nil && src >= 0 {
		if tag, size, ok := c.engine.TryReceive(c.members[src], c.envelope(src, tag), buffer); ok {
			label.Tag = tag
			return newStatus(src, tag, size, elementSize), c.leave(start, label, size, nil)
		}
	}
	if err == nil && src != NoRank {
		status, err = c.finish(c.startRecv(label, buffer, elementSize))
	}
	return status, c.leave(start, status.narrow(label), status.Bytes, err)
}

func (c *Comm) irecv(buffer []byte, elementSize, src, tag int) (request Request, _ error) {
	label := p2p.Label{Call: "Irecv", Peer: src, Tag: tag}
	start := c.enter()
	err := c.check(buffer, src, tag, true)
	if err == nil {
		request = c.track(c.startRecv(label, buffer, elementSize))
	}
	return request, c.leave(start, label, 0, err)
}

func (c *Comm) sendrecv(in []byte, from p2p.Label, out []byte, to p2p.Label, elementSize int) (Status, error) {
	start, status := c.enter(), noStatus
	if err := c.check(out, to.Peer, to.Tag, false); err != nil {
		return status, c.leave(start, to, 0, err)
	}
	err := c.check(in, from.Peer, from.Tag, true)
	if err == nil && from.Peer != NoRank && to.Peer != NoRank && sys.Overlap(in, out) {
		err = fmt.Errorf("%w: in and out overlap", ErrBuffer)
	}
	if err == nil {
		receive := c.startRecv(from, in, elementSize)
		if send := c.startSend(to, out, p2p.Standard); send != nil {
			_, err = c.finish(send)
		}
		if receive != nil && err == nil {
			status, err = c.finish(receive)
		}
	}
	return status, c.leave(start, status.narrow(from), len(out)+status.Bytes, err)
}

// check returns what is wrong with the arguments of a send or receive, if anything.
func (c *Comm) check(buffer []byte, peer, tag int, wildcards bool) error {
	switch {
	case uint(peer) >= uint(len(c.members)) && peer != NoRank && (peer != AnySource || !wildcards):
		return fmt.Errorf("%w: the communicator has ranks 0 to %d", ErrRank, len(c.members)-1)
	case uint(tag) > MaxTag && (tag != AnyTag || !wildcards):
		return fmt.Errorf("%w: tags run from 0 to %d", ErrTag, MaxTag)
	case c.engine.Node().Heap.Freed(buffer):
		return ErrFreed
	}
	return c.usable()
}

func (c *Comm) envelope(source, tag int) wire.Envelope {
	return wire.Envelope{Context: c.context, Source: int32(source), Tag: int32(tag)}
}

// startSend returns nil if the send is already done.
func (c *Comm) startSend(label p2p.Label, data []byte, mode p2p.Mode) *p2p.Request {
	if label.Peer == NoRank {
		return nil
	}
	to, envelope := c.members[label.Peer], c.envelope(c.rank, label.Tag)
	if mode&p2p.Synchronous == 0 && c.engine.TrySend(to, envelope, data) {
		return nil
	}
	r := c.engine.Isend(to, envelope, data, mode)
	r.Label = label
	return r
}

// startRecv returns nil for a receive from NoRank.
func (c *Comm) startRecv(label p2p.Label, buffer []byte, elementSize int) *p2p.Request {
	from := label.Peer
	if from == NoRank {
		return nil
	}
	if from != AnySource {
		from = c.members[from]
	}
	r := c.engine.Irecv(from, c.envelope(label.Peer, label.Tag), buffer)
	r.Label, r.ElementSize = label, elementSize
	return r
}

// finish waits for a request and releases it.
func (c *Comm) finish(r *p2p.Request) (status Status, err error) {
	if err := c.engine.Wait(r); err != nil {
		return noStatus, err
	}
	if status = noStatus; r.ElementSize != 0 {
		var bytes int
		bytes, err = r.Received()
		status = newStatus(r.Source, r.Tag, bytes, r.ElementSize)
	}
	c.engine.Release(r)
	return status, err
}

func newStatus(source, tag, bytes, elementSize int) Status {
	// Element sizes are powers of two, and a division would show in the latency.
	return Status{Source: source, Tag: tag, Count: bytes >> bits.TrailingZeros(uint(elementSize)), Bytes: bytes}
}

// narrow replaces a label's wildcards with what the message had.
func (s Status) narrow(label p2p.Label) p2p.Label {
	if s.Source != None {
		label.Peer, label.Tag = s.Source, s.Tag
	}
	return label
}
