package coll

import (
	"example.com/osubench/runtime/internal/reduce"
	"example.com/osubench/runtime/internal/sys"
)

// flat has every sender copy its data onto the board, and every receiver copy
// or reduce from there. Long blocks go piece by piece.
//
// A piece costs one cache-line crossing, or one round of the scheduler on
// crowded CPUs, whatever the number of ranks. Data is copied twice, but written
// only once however many read it. In a reduction every receiver does all the arithmetic.
var flat = &algorithm{
	name:    "flat",
	applies: func(t *traits) bool { return !t.private },
	usable:  onBoard,
	begin:   flatBegin,
	finish:  flatFinish,
}

// flatPiece returns how much of a block one step moves, and how much a sender then publishes.
func flatPiece(x *call) (piece, length int) {
	share := x.board.share
	if x.rooted() { // short pieces let the two sides work at once
		share = minShare
	}
	if !x.personal {
		piece = min(x.bytes, share)
		return piece, piece
	}
	piece = min(x.bytes, share/x.ranks&^(reduce.MaxElementSize-1))
	return piece, piece * x.ranks
}

func flatBegin(x *call) ranks {
	if x.closing {
		return x.close()
	}
	piece, length := flatPiece(x)
	offset, from := x.step*piece, x.sources()
	// A reduction in place overwrites this rank's operand before it needs it.
	forSelf := x.reduces && x.inPlace
	switch out := x.board.outgoing(length); {
	case piece == 0 || !x.sends() || x.lend():
	case x.personal:
		for rank := range x.ranks {
			if rank != x.rank || forSelf {
				sys.Copy(out[x.board.block(x.board.area+1, rank, length)*piece:], clip(x.src.at(rank), offset, piece))
			}
		}
	case x.receivers == everyone || x.rank != x.root || forSelf:
		sys.Copy(out, clip(x.src.at(0), offset, piece))
	}
	x.publish()
	if piece > 0 && !x.reduces && from.has(x.rank) {
		copyOwn(clip(x.dst.at(x.rank), offset, piece), clip(x.src.at(x.rank), offset, piece))
	}
	return from
}

func flatFinish(x *call) bool {
	piece, length := flatPiece(x)
	if piece == 0 || x.closing {
		return false
	}
	offset, from := x.step*piece, x.sources()
	// This rank's piece starts here in what a sender staged, and here in a buffer that it lent.
	staged, lent := 0, offset
	if x.personal {
		staged, lent = x.board.block(x.board.area, x.rank, length)*piece, x.rank*x.bytes+offset
	}
	switch {
	case from.low == from.high:
	case x.reduces:
		x.combine(clip(x.dst.at(0), offset, piece), from, func(rank int) []byte {
			if rank == x.rank && !x.inPlace {
				return clip(x.src.at(rank), offset, piece)
			}
			return x.operand(rank, length, staged, lent)
		})
	default:
		for rank := from.low; rank < from.high; rank++ {
			if dst := clip(x.dst.at(rank), offset, piece); rank != x.rank && len(dst) > 0 {
				sys.Copy(dst, x.operand(rank, length, staged, lent)[:len(dst)])
			}
		}
	}
	return offset+piece < x.bytes || x.startClosing()
}
