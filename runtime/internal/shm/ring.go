package shm

import (
	"math"
	"sync/atomic"
	"unsafe"

	"example.com/osubench/runtime/internal/sys"
	"example.com/osubench/runtime/internal/wire"
)

// A ring carries frames from one writer to one reader, with no lock.
//
//	| control | capacity bytes of records | spill |
//
// A record starts on a cache line, so that its flag, its header and 32 bytes of
// payload cross between cores at once. One that starts near the end runs on
// into the spill area, and the next starts where it would have wrapped to.
//
// The writer zeroes the next record's flag before it sets the current one's, so
// old payload never looks like a flag.
type ring struct {
	control   *ringControl
	records   []byte
	capacity  int
	maxRecord int
	offset    int    // of the next record
	position  uint32 // bytes that have passed, modulo 2^32
}

type ringControl struct {
	consumed atomic.Uint32 // the reader's position, published in batches
	_        [sys.Apart - 4]byte
	credit   atomic.Int64 // see Receiver.ReturnCredit
	_        [sys.Apart - 8]byte
	ticket   atomic.Uint32 // see Sender.Claim
	_        [sys.Apart - 4]byte
	size     int64         // of the whole ring
	cells    atomic.Uint64 // the Place of the writer's cells
	shuttles atomic.Uint64 // and of its shuttles, if it has any
	_        [sys.Apart - 24]byte
}

// A Frame is the head of a record.
type Frame struct {
	flag atomic.Uint32 // zero until the record is whole; see makeFlag
	Kind wire.Kind
	wire.Header
}

const (
	frameSize = int(unsafe.Sizeof(Frame{}))
	// firstPosition makes the counters wrap early in every run, not after 4 GiB in a rare one.
	firstPosition = math.MaxUint32 - 1<<14 + 1
	// The writer takes ownership of lines a few records ahead, so that a stream of
	// short messages does not wait for each. Further ahead, the reader's prefetcher takes them back.
	ownAheadMin, ownAheadMax = 512, 1024
	ownMax                   = 1024 + sys.Line
	// anticipateMax is the longest record whose lines are worth polling along with its flag.
	anticipateMax = 512 + sys.Line
)

// makeFlag packs a payload's length and the cell that holds it, or noCell.
func makeFlag(length, cell int) uint32 { return 1<<31 | uint32(cell+1)<<20 | uint32(length) }

func (f *Frame) length() int { return int(f.flag.Load() & (1<<20 - 1)) }
func (f *Frame) cell() int   { return int(f.flag.Load()>>20&0xff) - 1 }

// IsWhole reports whether the payload is all of Size.
func (f *Frame) IsWhole() bool { return int64(f.length()) == f.Size }

func recordSize(payload int) int { return sys.AlignUp(frameSize+payload, sys.Line) }

func openRing(memory []byte) ring {
	records := memory[unsafe.Sizeof(ringControl{}):]
	maxRecord := len(memory) / 16
	return ring{
		control: sys.View[ringControl](memory), records: records,
		capacity: len(records) - maxRecord, maxRecord: maxRecord, position: firstPosition,
	}
}

func (r *ring) frameAt(offset int) *Frame { return (*Frame)(unsafe.Pointer(&r.records[offset])) }

func (r *ring) wrap(offset int) int {
	if offset >= r.capacity {
		return offset - r.capacity
	}
	return offset
}

// A ringWriter is the sending end of a ring.
type ringWriter struct {
	ring
	consumed uint32 // the last value seen of control.consumed
}

func newRingWriter(memory []byte) ringWriter {
	w := ringWriter{ring: openRing(memory), consumed: firstPosition}
	w.control.consumed.Store(firstPosition)
	w.control.size = int64(len(memory))
	return w
}

// fits reports whether there is room for a record and the flag that follows it.
func (w *ringWriter) fits(size int) bool { return int(w.position-w.consumed)+size < w.capacity }

// put writes a record whose payload is inline. It must fit.
func (w *ringWriter) put(kind wire.Kind, h *wire.Header, inline []byte, flag uint32) {
	size := recordSize(len(inline))
	next := w.wrap(w.offset + size)
	// The reader cannot be looking here yet, and the store to flag orders this one.
	*(*uint32)(unsafe.Pointer(w.frameAt(next))) = 0
	sys.Copy(w.records[w.offset+frameSize:], inline)
	f := w.frameAt(w.offset)
	// Field by field: one wide load of what narrow stores have just written would stall.
	f.Kind, f.Context, f.Source, f.Tag, f.ID, f.Size = kind, h.Context, h.Source, h.Tag, h.ID, h.Size
	sys.StoreRelease(&f.flag, flag)
	w.offset = next
	w.position += uint32(size)
	if size <= ownMax {
		sys.OwnLines(unsafe.Pointer(w.frameAt(w.wrap(next+min(max(4*size, ownAheadMin), ownAheadMax)))), size)
	}
}

// A ringReader is the receiving end of a ring.
type ringReader struct {
	ring
	head        *Frame
	unpublished int // bytes passed since position
	lastSize    int
}

func newRingReader(memory []byte) ringReader {
	r := ringReader{ring: openRing(memory[:sys.View[ringControl](memory).size])}
	r.head = r.frameAt(0)
	return r
}

// Peek returns the next frame, or nil.
func (r *ringReader) Peek() *Frame {
	if r.head.flag.Load() == 0 {
		return nil
	}
	return r.head
}

func (r *ringReader) inline(length int) []byte { return r.records[r.offset+frameSize:][:length] }

// skip passes the head record, and reports whether so much is unpublished that the writer may be short of room.
func (r *ringReader) skip(inline int) bool {
	r.lastSize = recordSize(inline)
	r.offset = r.wrap(r.offset + r.lastSize)
	r.head = r.frameAt(r.offset)
	r.unpublished += r.lastSize
	return r.unpublished >= r.capacity/4
}

func (r *ringReader) publish() {
	r.position, r.unpublished = r.position+uint32(r.unpublished), 0
	sys.StoreRelease(&r.control.consumed, r.position)
}

// Anticipate guesses that the next record is as long as the last, and polls its
// other lines too. They then cross between cores beside the flag, not after it.
func (r *ringReader) Anticipate() {
	if r.lastSize > sys.Line && r.lastSize <= anticipateMax {
		sys.PrefetchLines(unsafe.Add(unsafe.Pointer(r.head), sys.Line), r.lastSize-sys.Line)
	}
}
