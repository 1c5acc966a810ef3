package coll

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"example.com/osubench/runtime/internal/reduce"
	"example.com/osubench/runtime/internal/shm"
	"example.com/osubench/runtime/internal/sys"
)

// The errors of arguments that one rank can see to be wrong. They leave the group as it was.
var (
	ErrRank      = errors.New("no such rank")
	ErrBuffer    = errors.New("bad buffer")
	ErrOperation = errors.New("bad operation")
)

// Args are a collective call's arguments, as the user gave them.
type Args struct {
	Op          Operation
	Reduction   reduce.Op
	Element     reduce.Element
	Root        int
	ElementSize int
	Kernel      reduce.Func
	Dst, Src    []byte
	// In the v operations, a list replaces each buffer that has a block for every rank.
	// The buffer is then empty, or the blocks laid end to end.
	// A list is the user's [][]T under another type, so its slices' lengths count elements.
	DstList, SrcList [][]byte
}

// split views a buffer, or the list that replaces it, as a block for each rank.
func (x *call) split(b *blocks, name string, data []byte, list [][]byte, elementSize int) error {
	if !x.listed {
		b.data, b.size = data, len(data)/x.ranks
		if b.stride = b.size; b.size*x.ranks != len(data) || b.size&(elementSize-1) != 0 {
			return fmt.Errorf("%w: %s has %d elements, which %d ranks cannot share equally", ErrBuffer, name, len(data)/elementSize, x.ranks)
		}
		return nil
	}
	if len(list) != x.ranks {
		return fmt.Errorf("%w: %s lists %d slices for %d ranks", ErrBuffer, name, len(list), x.ranks)
	}
	b.data = data
	for _, part := range list {
		b.parts = append(b.parts, unsafe.Slice(unsafe.SliceData(part), len(part)*elementSize))
	}
	if b.any(x.group.heap.Freed) {
		return shm.ErrNotAllocated
	}
	return nil
}

// bind checks the arguments and takes them in. A buffer that this rank has no use for is ignored.
func (x *call) bind(a *Args) (err error) {
	x.op, x.root, x.traits, x.kernel, x.inPlace = a.Op, a.Root, &operations[a.Op], a.Kernel, false
	x.bytes, x.signature, x.commutative = 0, signature{kind: kindOf(a)}, a.Reduction != reduce.User
	switch {
	case uint(a.Root) >= uint(x.ranks):
		return fmt.Errorf("%w: the root is %d and there are %d ranks", ErrRank, a.Root, x.ranks)
	case x.reduces && a.Kernel == nil:
		return fmt.Errorf("%w: cannot apply %s to %s", ErrOperation, a.Reduction, a.Element)
	case a.ElementSize == 0:
		return nil
	}
	sends, receives := x.sends(), x.party(x.receivers).has(x.rank)
	if sends && x.personal {
		err = x.split(&x.src, "src", a.Src, a.SrcList, a.ElementSize)
	} else if sends {
		x.src.setWhole(a.Src)
	}
	if receives && x.senders == everyone && !x.reduces && err == nil {
		err = x.split(&x.dst, "dst", a.Dst, a.DstList, a.ElementSize)
	} else if receives {
		x.dst.setWhole(a.Dst)
	}
	switch {
	case err != nil:
		return err
	case x.group.heap.Freed(x.dst.data) || x.group.heap.Freed(x.src.data):
		return shm.ErrNotAllocated
	case !x.private:
		x.measure()
	}
	if sends && receives {
		return x.checkOwnBlock(a.ElementSize)
	}
	return nil
}

// measure puts the sizes that all ranks know into the signature.
func (x *call) measure() {
	x.bytes = max(x.dst.size, x.src.size)
	if x.signature.bytes = x.bytes; !x.listed {
		return
	}
	parts, sizes := x.dst.parts, uint64(0)
	if x.personal {
		parts = x.src.parts
	}
	for _, part := range parts {
		x.bytes, sizes = max(x.bytes, len(part)), mix(sizes, uint64(len(part)))
	}
	x.signature = signature{x.bytes, x.signature.kind | sizes>>sizesShift<<sizesShift}
}

// checkOwnBlock compares the block that this rank sends itself with the one it receives.
// If they are the same memory, the call is in place. No other overlap is allowed, but in Alltoallv.
func (x *call) checkOwnBlock(elementSize int) error {
	dst, src := x.dst.at(x.rank), x.src.at(x.rank)
	if len(dst) != len(src) {
		return fmt.Errorf("%w: this rank's block has %d elements in src and %d in dst",
			ErrBuffer, len(src)/elementSize, len(dst)/elementSize)
	}
	x.inPlace = len(dst) > 0 && sys.Address(dst) == sys.Address(src)
	switch {
	case x.op == Alltoallv:
		x.inPlace = x.inPlace || x.listsOverlap()
	case x.inPlace:
	case x.reduces && x.personal && len(dst) > 0 && sys.Address(dst) == sys.Address(x.src.at(0)):
		x.inPlace = true
	case x.listed && x.personal && x.src.overlaps(dst), x.dst.overlaps(x.src.data):
		return fmt.Errorf("%w: dst and src overlap, but this rank's block is not the same memory in both", ErrBuffer)
	}
	return nil
}

// An extent is the addresses of a block, and which of two lists it is in.
type extent struct {
	start, end uintptr
	list       int
}

// listsOverlap reports whether any block of dst shares a byte with any of src.
func (x *call) listsOverlap() bool {
	x.extents = x.extents[:0]
	for list, parts := range [...][][]byte{x.dst.parts, x.src.parts} {
		for _, part := range parts {
			if start := sys.Address(part); len(part) > 0 {
				x.extents = append(x.extents, extent{start, start + uintptr(len(part)), list})
			}
		}
	}
	slices.SortFunc(x.extents, func(a, b extent) int { return cmp.Compare(a.start, b.start) })
	var reach [2]uintptr
	for _, e := range x.extents {
		if e.start < reach[1-e.list] {
			return true
		}
		reach[e.list] = max(reach[e.list], e.end)
	}
	return false
}
