package coll

import (
	"errors"
	"math/bits"
	"sync/atomic"
	"unsafe"

	"example.com/osubench/runtime/internal/sys"
)

// ErrMismatch is the error of collective calls that do not belong together.
var ErrMismatch = errors.New("the ranks disagree about a collective call")

const (
	// depth is how many steps a rank may run ahead of the slowest.
	depth = 16
	// areaCount is the same for steps with long data. It is small, so that the areas stay cached.
	areaCount = 3
	// A rank may publish at least minShare in one step.
	minShare = 64 << 10
)

// shareOf returns what each of so many ranks may publish in one step. Longer steps wait
// less often, until an area outgrows a core's cache.
func shareOf(ranks int) int { return max(minShare, 512<<10>>bits.Len(uint(ranks-1))) }

// A board is the shared memory of a group. In each step every rank publishes
// one post, with data beside it. Only that rank writes them, and no matching is needed.
//
//	| posts[depth][ranks] | areas[areaCount][ranks*share] |
//
// By posting step s a rank also says that it has finished reading all earlier
// steps, and so lets their slots be used again.
type board struct {
	posts []post
	areas []byte
	rank  int
	ranks int
	share int

	step  uint64 // of this rank's last post
	floor uint64 // every rank is known to have posted this step
	// own and history are private copies of what this rank posted.
	own     [depth]signature
	history uint64

	area   int               // the last one used, counted over two laps
	usedIn [areaCount]uint64 // the step in which each was last used
	// length is what each rank may publish in the current step, and nextLength in the one being prepared.
	length, nextLength int
}

type post struct {
	step      atomic.Uint32
	history   uint64 // a hash of every signature so far
	signature signature
	// inline holds short data, which then arrives in the same cache line as the post.
	inline [sys.Apart - 32]byte
}

func postsSize(ranks int) int { return depth * ranks * int(unsafe.Sizeof(post{})) }

// BoardSize returns how much zeroed shared memory a group of so many ranks needs.
func BoardSize(ranks int) int {
	return sys.AlignUp(postsSize(ranks), 4096) + areaCount*ranks*shareOf(ranks)
}

func newBoard(memory []byte, rank, ranks int) *board {
	sys.Populate(memory[:postsSize(ranks)])
	return &board{
		posts: sys.Elements[post](memory[:postsSize(ranks)]),
		areas: memory[sys.AlignUp(postsSize(ranks), 4096):BoardSize(ranks)],
		rank:  rank, ranks: ranks, share: shareOf(ranks),
	}
}

func (b *board) post(step uint64, rank int) *post { return &b.posts[int(step%depth)*b.ranks+rank] }

const inlineMax = len(post{}.inline)

// inArea returns a rank's data in a step where each may publish length bytes.
// They are packed, so that short data spans few pages.
func (b *board) inArea(area, rank, length int) []byte {
	return b.areas[area%areaCount*b.ranks*b.share+b.slot(area, rank)*sys.AlignUp(length, sys.Apart):][:length]
}

// slot swaps neighbouring ranks in every other use of an area. Each then writes
// over what it has read, and need not take those lines from the other's cache.
func (b *board) slot(area, rank int) int {
	if swapped := rank ^ (area / areaCount & 1); swapped < b.ranks {
		return swapped
	}
	return rank
}

// block returns the number of the block that is for a rank, in an area where each has one for every other.
func (b *board) block(area, rank, length int) int {
	if length <= inlineMax {
		return rank
	}
	return b.slot(area, rank)
}

// outgoing is where this rank writes before it publishes. All ranks call it with the same length.
func (b *board) outgoing(length int) []byte {
	if b.nextLength = length; length <= inlineMax {
		return b.post(b.step+1, b.rank).inline[:length]
	}
	return b.inArea(b.area+1, b.rank, length)
}

// incoming is what a rank published in the step of this rank's last post.
func (b *board) incoming(rank, length int) []byte {
	if length <= inlineMax {
		return b.post(b.step, rank).inline[:length]
	}
	return b.inArea(b.area, rank, length)
}

func (b *board) publish(s signature, history uint64, wrote bool) {
	b.step++
	p := b.post(b.step, b.rank)
	p.history, p.signature = history, s
	sys.StoreRelease(&p.step, uint32(b.step))
	b.own[b.step%depth], b.history = s, history
	if b.length, b.nextLength = b.nextLength, 0; b.length > inlineMax {
		b.area = (b.area + 1) % (2 * areaCount)
		b.usedIn[b.area%areaCount] = b.step
		if wrote && b.length > anticipateMax && b.length <= ownMax {
			sys.OwnLines(unsafe.Pointer(&b.inArea(b.area+1, b.rank, b.length)[0]), b.length)
		}
	}
}

// Readers poll short data along with its post, so that the lines cross together.
// For somewhat longer data the writer takes the next area's lines in advance instead.
const anticipateMax, ownMax = 256, 2048

func (b *board) anticipate(rank int) {
	const inFirstLine = inlineMax - sys.Line
	if b.length > inFirstLine && b.length <= anticipateMax {
		sys.PrefetchLines(unsafe.Pointer(&b.incoming(rank, b.length)[inFirstLine]), b.length-inFirstLine)
	}
}

func (b *board) posted(step uint64, rank int) bool {
	return int32(b.post(step, rank).step.Load()-uint32(step)) >= 0
}

// laggard returns a rank that may still be reading what the next step overwrites, or -1.
func (b *board) laggard() int {
	needed := max(b.step+2, depth) - depth
	if used := b.usedIn[(b.area+1)%areaCount]; used > 0 {
		needed = max(needed, used+1)
	}
	if b.floor >= needed {
		return -1
	}
	floor := b.step - 1
	for rank := range b.ranks {
		for rank != b.rank && !b.posted(floor, rank) {
			if floor == needed {
				return rank
			}
			floor--
		}
	}
	b.floor = floor
	return -1
}

// agrees reports whether a rank that has posted the current step made the same calls as this one.
func (b *board) agrees(rank int) bool {
	theirs := b.post(b.step, rank)
	return theirs.history == b.history && theirs.signature == b.own[b.step%depth]
}

// disagreement describes the first call on which a rank differs from this one.
// It may be an earlier call, in which neither had to wait for the other.
func (b *board) disagreement(rank int, members []int) error {
	var ours, theirs signature
	for step := max(b.step, depth) - depth + 1; step <= b.step && ours == theirs; step++ {
		if p := b.post(step, rank); p.step.Load() == uint32(step) {
			ours, theirs = b.own[step%depth], p.signature
		}
	}
	return mismatch(members[b.rank], ours, members[rank], theirs)
}
