package p2p

import (
	"errors"
	"fmt"

	"example.com/osubench/runtime/internal/wire"
)

// ErrTruncated is the error of a receive whose buffer was too short.
var ErrTruncated = errors.New("message truncated")

// A Request is an operation under way. It is reused after [Engine.Release].
//
// It lives on the heap and holds its buffer as a real pointer. That keeps the
// buffer off any stack, which could move while a peer is copying.
type Request struct {
	// Label and ElementSize belong to the caller.
	Label       Label
	ElementSize int
	// Cause, if not nil, is the work that will complete a request that is no send or receive.
	Cause Goal
	// Source and Tag are those of the message that a receive matched, and Size its length.
	Source, Tag, Size int

	node       node[Request]
	buffer     []byte
	peer       *peer // nil for a receive from any source
	pending    int   // bytes that have yet to arrive, or to leave
	done       bool
	id         uint32
	generation uint32
}

// A Label describes an operation in the user's terms. At four words it stays in
// registers; a larger struct is copied through the stack, at a cost that shows in the message rate.
type Label struct {
	Call      string
	Peer, Tag int
}

// Unset stands in a [Label] for a peer or tag that the call does not have.
const Unset = Any + 1

func (l Label) String() string {
	text := l.Call
	if l.Peer != Unset {
		text += " (peer " + wildcard(l.Peer)
		if l.Tag != Unset {
			text += ", tag " + wildcard(l.Tag)
		}
		text += ")"
	}
	return text
}

func wildcard(n int) string {
	if n == Any {
		return "any"
	}
	return fmt.Sprint(n)
}

// NewRequest returns a request that is under way until [Request.Complete].
func (e *Engine) NewRequest() *Request {
	if n := len(e.spare); n > 0 {
		r := e.spare[n-1]
		e.spare = e.spare[:n-1]
		return r
	}
	r := &Request{id: uint32(len(e.requests))}
	r.node.item = r
	e.requests = append(e.requests, r)
	return r
}

// Release takes back a request that is done.
func (e *Engine) Release(r *Request) {
	r.buffer, r.peer, r.Cause, r.ElementSize, r.done = nil, nil, nil, 0, false
	r.generation++
	e.spare = append(e.spare, r)
}

// Generation tells one use of a request from the next.
func (r *Request) Generation() uint32 { return r.generation }

// Complete ends a request.
func (r *Request) Complete() { r.done = true }

// Reached implements [Goal].
func (r *Request) Reached() bool { return r.done }

// Describe implements [Goal]. It names the peer by its rank in the job.
func (r *Request) Describe() string {
	if r.Cause != nil {
		return r.Cause.Describe()
	}
	label := r.Label
	if r.peer != nil {
		label.Peer = r.peer.rank
	}
	return label.String()
}

// Received returns how many bytes a finished receive stored, and an error if the message had more.
func (r *Request) Received() (int, error) {
	if r.Size > len(r.buffer) {
		return r.truncated()
	}
	return r.Size, nil
}

func (r *Request) truncated() (int, error) {
	return len(r.buffer), fmt.Errorf("%w: it has %d bytes and the buffer holds %d", ErrTruncated, r.Size, len(r.buffer))
}

// settle accounts for n bytes that need no more work.
func (r *Request) settle(n int) {
	r.pending -= n
	r.done = r.pending == 0
}

func (r *Request) matched(p *peer, envelope wire.Envelope, size int) {
	r.peer, r.Source, r.Tag, r.Size = p, int(envelope.Source), int(envelope.Tag), size
}

// Unfinished returns a request that is under way and whose buffer satisfies uses, or nil.
func (e *Engine) Unfinished(uses func(buffer []byte) bool) *Request {
	for _, r := range e.maybeInUse() {
		if !r.done && len(r.buffer) > 0 && uses(r.buffer) {
			return r
		}
	}
	return nil
}

// maybeInUse returns all requests, or none if all are spare.
func (e *Engine) maybeInUse() []*Request {
	if len(e.spare) == len(e.requests)-1 {
		return nil
	}
	return e.requests[1:]
}
