package shm

import (
	"unsafe"

	"example.com/osubench/runtime/internal/sys"
	"example.com/osubench/runtime/internal/wire"
)

// A rank's first peers get wide rings. Most programs talk to a few neighbours,
// and for the rest this keeps the memory that grows with pairs small.
const (
	wideRings  = 12
	wideRing   = 64 << 10
	narrowRing = 8 << 10
)

// HasManyPeers reports whether this rank sends to more peers than get wide rings.
func (n *Node) HasManyPeers() bool { return n.rings > wideRings }

// A Sender is this rank's channel to one peer.
type Sender struct {
	ringWriter
	node      *Node
	bell      *Bell
	fleet     *fleet
	loans     []loan // oldest first
	borrowing bool
}

// Connect opens a channel to a rank, which learns of it through [Node.Accept].
func (n *Node) Connect(rank int) (*Sender, error) {
	if n.cells.memory == nil {
		if err := n.cells.open(&n.Heap); err != nil {
			return nil, err
		}
	}
	size := narrowRing
	if n.rings < wideRings {
		size = wideRing
	}
	memory, err := n.Heap.Reserve(size)
	if err != nil {
		return nil, err
	}
	sys.Populate(memory)
	n.rings++
	s := &Sender{ringWriter: newRingWriter(memory), node: n, bell: n.Bell(rank), fleet: n.fleet(rank)}
	if size == wideRing {
		if err := s.bringShuttles(rank); err != nil {
			return nil, err
		}
	}
	s.control.cells.Store(uint64(n.Place(n.cells.memory)))
	n.seats[rank].rings[n.rank].Store(uint64(n.Place(memory)))
	n.seats[rank].contacts.Add(1)
	return s, nil
}

// WholeMax is the longest message that is never cut up while there are cells.
const WholeMax = cellSize / 2

// SendWhole writes one frame with all of data, or reports that it cannot now.
func (s *Sender) SendWhole(kind wire.Kind, h *wire.Header, data []byte) bool {
	size := recordSize(len(data))
	if (len(data) >= shuttleMin || size > s.maxRecord) && len(data) <= cellSize && len(s.fleet.held) > 0 {
		if !s.hasRoom(sys.Line) {
			return false
		}
		cell := s.fleet.take()
		s.sendCell(kind, h, data, cell, s.fleet.at(cell))
		return true
	}
	if size > s.maxRecord || !s.hasRoom(size) {
		return false
	}
	s.put(kind, h, data, makeFlag(len(data), noCell))
	s.bell.Ring()
	return true
}

func (s *Sender) hasRoom(size int) bool { return s.fits(size) || s.makeRoom(size) }

func (s *Sender) makeRoom(size int) bool {
	s.refresh()
	return s.fits(size)
}

func (s *Sender) sendCell(kind wire.Kind, h *wire.Header, data []byte, cell int, memory []byte) {
	sys.Copy(memory, data)
	s.put(kind, h, nil, makeFlag(len(data), cell))
	s.bell.Ring()
}

// Send writes one frame with as much of data as it can hold. It returns how
// much that was, or false if the channel is full.
func (s *Sender) Send(kind wire.Kind, h *wire.Header, data []byte) (int, bool) {
	data = data[:min(len(data), fragment(h.Size))]
	if len(s.fleet.held) > 0 || recordSize(len(data)) <= s.maxRecord {
		return len(data), s.SendWhole(kind, h, data)
	}
	if !s.hasRoom(sys.Line) {
		return 0, false
	}
	cell := s.borrow()
	if cell == noCell {
		// If other peers hold every cell, this one must not have to wait for them.
		data = data[:s.maxRecord-frameSize]
		return len(data), len(s.loans) == 0 && s.SendWhole(kind, h, data)
	}
	s.sendCell(kind, h, data, cell, s.node.cells.memory.at(cell))
	return len(data), true
}

// fragment returns how much of a run of data one frame takes. The reader cannot start until the
// first is whole, but each costs it a pause, which is 0.3 us between distant cores.
func fragment(run int64) int {
	if run <= 2*cellSize {
		return WholeMax
	}
	return cellSize
}

// Credit returns the total that the peer has passed to [Receiver.ReturnCredit].
func (s *Sender) Credit() int64 { return s.control.credit.Load() }

// Claim takes a ticket, and reports false if the other end took it first.
// Tickets count up from 1, and each is claimed before the next is issued.
func (r *ring) Claim(ticket uint32) bool { return r.control.ticket.CompareAndSwap(ticket-1, ticket) }

// A Receiver is the channel from one peer to this rank.
type Receiver struct {
	ringReader
	bell  *Bell
	cells bank
	fleet *fleet
}

// Contacts returns how many ranks have connected to this one.
func (n *Node) Contacts() int { return int(n.seats[n.rank].contacts.Load()) }

// Accept opens the channel from a rank, or returns nil if it has not connected.
func (n *Node) Accept(rank int) (*Receiver, error) {
	place := Place(n.seats[n.rank].rings[rank].Load())
	if place == 0 {
		return nil, nil
	}
	memory, err := n.Map(rank, place)
	if err != nil {
		return nil, err
	}
	r := &Receiver{ringReader: newRingReader(memory), bell: n.Bell(rank), fleet: n.fleet(rank)}
	sys.Populate(memory[:r.control.size])
	if place := Place(r.control.shuttles.Load()); place != 0 {
		if memory, err = n.Map(rank, place); err != nil {
			return nil, err
		}
		r.fleet.enlist(memory, rank, n.rank)
	}
	r.cells, err = n.Map(rank, Place(r.control.cells.Load()))
	return r, err
}

// Payload returns the data of the frame that Peek returned. It is valid until Consume.
func (r *Receiver) Payload() []byte {
	if cell := r.head.cell(); cell != noCell {
		return r.cellAt(cell)[:r.head.length()]
	}
	return r.inline(r.head.length())
}

func (r *Receiver) cellAt(cell int) []byte {
	// The next frame arrives while this one's data is copied.
	sys.PrefetchLines(unsafe.Pointer(r.frameAt(r.wrap(r.offset+sys.Line))), sys.Line)
	if isShuttle(cell) {
		return r.fleet.at(cell)
	}
	return r.cells.at(cell)
}

// Take copies the payload, which is as long as into, and consumes the frame.
func (r *Receiver) Take(into []byte) {
	if r.head.cell() != noCell {
		sys.Copy(into, r.Payload())
		r.Consume()
		return
	}
	sys.Copy(into, r.inline(len(into)))
	if r.skip(len(into)) {
		r.release()
	}
}

// Consume passes the frame that Peek returned.
func (r *Receiver) Consume() {
	switch cell := r.head.cell(); {
	case cell == noCell:
		if r.skip(r.head.length()) {
			r.release()
		}
	case isShuttle(cell):
		if r.fleet.held = append(r.fleet.held, cell); r.skip(0) {
			r.release()
		}
	default: // the writer may be waiting for its cell
		r.skip(0)
		r.release()
	}
}

func (r *Receiver) release() {
	r.publish()
	r.bell.Ring()
}

// ReturnCredit publishes a running total for [Sender.Credit]. It wakes nobody.
func (r *Receiver) ReturnCredit(total int64) { r.control.credit.Store(total) }
