package shm

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"golang.org/x/sys/unix"

	"example.com/osubench/runtime/internal/sys"
)

const (
	maxArenas = 512
	minArena  = 256 << 10
	// releaseMin is the smallest block whose pages go back to the kernel when it is freed.
	releaseMin = 256 << 10
)

// An extent is a range of the shared file.
type extent struct{ offset, size int64 }

// An arena is an array of equal blocks, a power of two in size. The pages of a
// block that its owner did not ask for are never touched, and so cost nothing.
type arena struct {
	memory []byte
	number int
	shift  int    // log2 of the block size
	live   []bool // by block
	class  *class
	// reserved arenas hold the runtime's own blocks, so that a user's stale slice never points at one.
	reserved bool
}

type class struct {
	free   []block
	blocks int // in all its arenas
}

type block struct {
	arena *arena
	index int
}

// A Heap hands out memory that the other ranks of the node can map.
type Heap struct {
	node      *Node
	arenas    []*arena  // by address
	latest    *arena    // found by locate, which a message calls several times
	low, high uintptr   // every arena lies between them
	user, own [64]class // by shift
}

// ErrNotAllocated is returned for memory that is not a live block of the heap.
var ErrNotAllocated = errors.New("the buffer was freed, or did not come from Alloc")

// Alloc returns size zeroed bytes for the user, aligned to [sys.Apart].
func (h *Heap) Alloc(size int) ([]byte, error) { return h.alloc(&h.user, size) }

// Reserve is Alloc for the runtime.
func (h *Heap) Reserve(size int) ([]byte, error) { return h.alloc(&h.own, size) }

func (h *Heap) alloc(classes *[64]class, size int) ([]byte, error) {
	shift := bits.Len(uint(max(size, sys.Apart) - 1))
	class := &classes[shift]
	if len(class.free) == 0 {
		if err := h.grow(class, shift, size); err != nil {
			return nil, err
		}
	}
	b := class.free[len(class.free)-1]
	class.free = class.free[:len(class.free)-1]
	b.arena.live[b.index] = true
	return b.arena.memory[b.index<<shift:][:size:max(size, 1)], nil
}

// grow doubles the number of blocks in a class.
func (h *Heap) grow(class *class, shift, size int) error {
	var machine unix.Sysinfo_t
	if unix.Sysinfo(&machine) == nil && uint64(size) > (machine.Totalram+machine.Totalswap)*uint64(machine.Unit) {
		return fmt.Errorf("%d bytes is more than this machine's memory", size)
	}
	if len(h.arenas) == maxArenas {
		return errors.New("the shared heap is full")
	}
	n := h.node
	blocks := max(1, minArena>>shift, class.blocks)
	e := extent{size: int64(blocks) << shift}
	e.offset = n.header.fileSize.Add(e.size) - e.size
	// The seal refuses to shrink the file if another rank has already grown it further.
	if err := unix.Ftruncate(n.fd, e.offset+e.size); err != nil && !errors.Is(err, unix.EPERM) {
		return fmt.Errorf("grow shared memory by %d bytes: %w", e.size, err)
	}
	a := &arena{number: len(h.arenas), shift: shift, live: make([]bool, blocks), class: class, reserved: class == &h.own[shift]}
	n.seats[n.rank].arenas[a.number] = e
	var err error
	if a.memory, err = n.arena(n.rank, a.number); err != nil {
		return err
	}
	at, _ := h.search(sys.Address(a.memory))
	h.arenas = slices.Insert(h.arenas, at, a)
	last := h.arenas[len(h.arenas)-1].memory
	h.low, h.high = sys.Address(h.arenas[0].memory), sys.Address(last)+uintptr(len(last))
	for i := blocks - 1; i >= 0; i-- {
		class.free = append(class.free, block{a, i})
	}
	class.blocks += blocks
	return nil
}

func (h *Heap) search(address uintptr) (int, bool) {
	return slices.BinarySearchFunc(h.arenas, address, func(a *arena, address uintptr) int {
		if start := sys.Address(a.memory); address-start >= uintptr(len(a.memory)) {
			return cmp.Compare(start, address)
		}
		return 0
	})
}

// locate returns the arena that holds the start of b, or nil, and the offset in it.
func (h *Heap) locate(b []byte) (*arena, int) {
	address := sys.Address(b)
	if address < h.low || address >= h.high {
		return nil, 0
	}
	if a := h.latest; a == nil || address-sys.Address(a.memory) >= uintptr(len(a.memory)) {
		at, found := h.search(address)
		if !found {
			return nil, 0
		}
		h.latest = h.arenas[at]
	}
	return h.latest, int(address - sys.Address(h.latest.memory))
}

// Freed reports whether b lies in a block that has been freed.
func (h *Heap) Freed(b []byte) bool { return sys.Address(b)-h.low < h.high-h.low && h.freed(b) }

func (h *Heap) freed(b []byte) bool {
	a, offset := h.locate(b)
	return a != nil && len(b) > 0 && !a.live[offset>>a.shift]
}

// Block returns the whole of the user's live block that starts where b does.
func (h *Heap) Block(b []byte) ([]byte, error) {
	a, offset := h.locate(b)
	if a == nil || a.reserved || offset&(1<<a.shift-1) != 0 || !a.live[offset>>a.shift] {
		return nil, ErrNotAllocated
	}
	return a.memory[offset:][:1<<a.shift], nil
}

// Free takes back the live block that starts where b does.
func (h *Heap) Free(b []byte) {
	a, offset := h.locate(b)
	if memory := a.memory[offset:][:1<<a.shift]; len(memory) < releaseMin || unix.Madvise(memory, unix.MADV_REMOVE) != nil {
		clear(memory)
	}
	a.live[offset>>a.shift] = false
	a.class.free = append(a.class.free, block{a, offset >> a.shift})
}

// arena returns this process's mapping of one of a rank's arenas.
func (n *Node) arena(rank, number int) ([]byte, error) {
	if missing := number + 1 - len(n.mapped[rank]); missing > 0 {
		n.mapped[rank] = append(n.mapped[rank], make([][]byte, missing)...)
	}
	var err error
	if n.mapped[rank][number] == nil {
		n.mapped[rank][number], err = n.mapExtent(n.seats[rank].arenas[number])
	}
	return n.mapped[rank][number], err
}
