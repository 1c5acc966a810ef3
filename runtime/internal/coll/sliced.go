package coll

import (
	"example.com/osubench/runtime/internal/reduce"
	"example.com/osubench/runtime/internal/sys"
)

// sliced is a reduce-scatter and then a gather, on the board (after Rabenseifner).
// The vector goes chunk by chunk. In an even step all ranks publish a chunk; in
// the odd one each reduces its own slice of it and publishes the result.
//
// A rank reads and reduces about the vector's length, however many ranks there
// are. That costs two steps a chunk where flat takes one.
var sliced = &algorithm{
	name:    "sliced",
	applies: only(Reduce, Allreduce),
	usable:  onBoard,
	begin:   slicedBegin,
	finish:  slicedFinish,
}

// slicedChunk returns where the current chunk starts, its length, and that of a slice.
func slicedChunk(x *call) (offset, length, slice int) {
	offset = x.step / 2 * minShare
	length = min(minShare, x.bytes-offset)
	slice = (length + x.ranks - 1) / x.ranks
	if slice > 4*sys.Line {
		return offset, length, sys.AlignUp(slice, sys.Line)
	}
	return offset, length, sys.AlignUp(slice, reduce.MaxElementSize)
}

func slicedBegin(x *call) ranks {
	offset, length, slice := slicedChunk(x)
	chunk, own := x.src.at(0)[offset:][:length], min(x.rank*slice, length)
	if x.step%2 == 0 {
		// The next step shows that all have read what is lent, so none is needed to close.
		if out, rest := x.board.outgoing(length), min(own+slice, length); !x.lend() {
			sys.Copy(out, chunk[:own])
			sys.Copy(out[rest:], chunk[rest:])
		}
		x.publish()
		return x.party(everyone)
	}
	// Stores to the board are slow but for a plain copy, so the sum is built elsewhere.
	result := x.borrow(len(clip(chunk, own, slice)))
	x.combine(result, x.party(everyone), func(rank int) []byte {
		if rank == x.rank {
			return chunk[own:]
		}
		return x.operand(rank, length, own, offset+own)
	})
	sys.Copy(x.board.outgoing(slice), result)
	x.publish()
	return x.sources()
}

func slicedFinish(x *call) bool {
	if x.step%2 == 0 {
		return true
	}
	offset, length, slice := slicedChunk(x)
	for from, rank := x.sources(), 0; rank < from.high; rank++ {
		dst := clip(x.dst.at(0)[offset:][:length], rank*slice, slice)
		sys.Copy(dst, x.board.incoming(rank, slice)[:len(dst)])
	}
	return offset+length < x.bytes
}
