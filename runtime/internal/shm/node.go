// Package shm is the memory that the ranks of one node share, and what is
// built on it: rings, a heap, doorbells and single-copy transfers.
//
// It is one memfd, so /dev/shm does not limit it and nothing outlives the job.
// The file starts with a header and a seat for each rank. The rest is arenas,
// which ranks add as their heaps grow and peers map on first use. Shared
// memory holds offsets, never Go pointers.
//
// In this package a rank is known by its seat, its number within the node.
//
// Nothing here locks: the caller lets one goroutine in at a time.
package shm

import (
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"example.com/osubench/runtime/internal/sys"
)

const (
	// MaxRanks is the most ranks that one node takes.
	MaxRanks = 4096
	// layoutVersion changes with any shared layout or frame, so that mixed builds refuse each other.
	layoutVersion = 2
)

type header struct {
	version, ranks uint32
	notice         Notice
	_              [sys.Apart - 24]byte
	sleepers       atomic.Int32 // ranks whose bell is armed
	_              [sys.Apart - 4]byte
	fileSize       atomic.Int64
	_              [sys.Apart - 8]byte
	baton          atomic.Uint64 // see HandOff
	_              [sys.Apart - 8]byte
}

// A seat is what a rank shows to the others. All but bell, contacts and rings
// are written by that rank alone.
type seat struct {
	bell     atomic.Uint32
	contacts atomic.Uint32 // how many of rings are set
	_        [sys.Apart - 8]byte
	pid      int64
	probe    uintptr // where the rank keeps its token
	token    uint64
	arenas   [maxArenas]extent
	rings    [MaxRanks]atomic.Uint64 // by sender: the Place of its ring to this rank
}

// A Node is one rank's attachment to the shared memory.
type Node struct {
	// Heap is this rank's part of the shared memory.
	Heap Heap

	rank      int
	fd        int
	header    *header
	seats     []*seat
	bells     []Bell
	mapped    [][][]byte // by rank and arena
	token     uint64
	attach    []error // by rank: why cross-memory attach does not work
	cells     cellPool
	fleets    []*fleet      // by rank
	sightings [256]sighting // by a hash of the address
	rings     int           // how many this rank has made
}

var (
	pageSize   = os.Getpagesize()
	seatStride = sys.AlignUp(int(unsafe.Sizeof(seat{})), pageSize)
)

func fixedSize(ranks int) int { return pageSize + ranks*seatStride }

// Create makes the shared memory for a node of so many ranks and returns its descriptor.
func Create(ranks int) (int, error) {
	if ranks > MaxRanks {
		return 0, fmt.Errorf("%d ranks on one node is past the limit of %d", ranks, MaxRanks)
	}
	fd, err := unix.MemfdCreate("osubench", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return 0, fmt.Errorf("create shared memory: %w", err)
	}
	first := []header{{version: layoutVersion, ranks: uint32(ranks)}}
	first[0].fileSize.Store(int64(fixedSize(ranks)))
	_, errWrite := unix.Write(fd, sys.Bytes(first))
	_, errSeal := unix.FcntlInt(uintptr(fd), unix.F_ADD_SEALS, unix.F_SEAL_SHRINK|unix.F_SEAL_SEAL)
	if err := errors.Join(errWrite, errSeal, unix.Ftruncate(fd, int64(fixedSize(ranks)))); err != nil {
		_ = unix.Close(fd)
		return 0, fmt.Errorf("size shared memory: %w", err)
	}
	return fd, nil
}

// Attach takes a seat in the memory that fd names, for the life of the process.
func Attach(fd, rank, ranks int, token uint64) (*Node, error) {
	n := &Node{rank: rank, fd: fd, token: token, mapped: make([][][]byte, ranks), attach: make([]error, ranks), fleets: make([]*fleet, ranks)}
	n.Heap.node = n
	memory, err := n.mapExtent(extent{size: int64(fixedSize(ranks))})
	if err != nil {
		return nil, err
	}
	n.header = sys.View[header](memory)
	if n.header.version != layoutVersion || int(n.header.ranks) != ranks {
		return nil, errors.New("the ranks of this job were built from different versions of the runtime; rebuild them together")
	}
	for r := range ranks {
		n.seats = append(n.seats, sys.View[seat](memory[pageSize+r*seatStride:]))
		n.bells = append(n.bells, Bell{word: &n.seats[r].bell})
	}
	own := n.seats[rank]
	own.pid, own.token, own.probe = int64(os.Getpid()), token, uintptr(unsafe.Pointer(&n.token))
	return n, unix.FcntlFlock(uintptr(fd), unix.F_SETLK, seatLock(rank))
}

func (n *Node) mapExtent(e extent) ([]byte, error) {
	memory, err := unix.Mmap(n.fd, e.offset, int(e.size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, fmt.Errorf("map %d bytes of shared memory: %w", e.size, err)
	}
	return memory, nil
}

// Seat returns this rank's number within the node.
func (n *Node) Seat() int { return n.rank }

// Size returns the number of seats.
func (n *Node) Size() int { return len(n.seats) }

// A Notice is what the first rank of a node tells the others as they join.
type Notice struct {
	Board     Place
	Throttled bool
}

// Notice returns the node's.
func (n *Node) Notice() *Notice { return &n.header.notice }

// seatLock is a byte of the file that a rank locks. The kernel releases it when the rank dies.
func seatLock(seat int) *unix.Flock_t {
	return &unix.Flock_t{Type: unix.F_WRLCK, Start: int64(seat), Len: 1}
}

// Departed returns the seat of a rank whose process has ended, or -1.
func (n *Node) Departed() int {
	for seat := range n.seats {
		if lock := seatLock(seat); seat != n.rank && unix.FcntlFlock(uintptr(n.fd), unix.F_GETLK, lock) == nil && lock.Type == unix.F_UNLCK {
			return seat
		}
	}
	return -1
}
