package shm

import "example.com/osubench/runtime/internal/sys"

// Bulk data goes through cells, which a rank lends to any of its channels. So
// rings stay small, and memory grows with the ranks and not with their pairs.
const (
	cellSize     = 64 << 10
	cellCount    = 32
	cellsPerPeer = 16
)

const noCell = -1

// A bank is a row of cells. Pages that no message reaches cost nothing.
type bank []byte

func (b bank) at(cell int) []byte { return b[cell*cellSize:][:cellSize] }

// A loan is a cell in use until the reader has passed a position.
type loan struct {
	cell  int
	until uint32
}

type cellPool struct {
	memory    bank
	free      []int     // a stack, so that the cells in use stay few and cached
	borrowers []*Sender // those with loans
}

func (p *cellPool) open(h *Heap) error {
	memory, err := h.Reserve(cellCount * cellSize)
	if err != nil {
		return err
	}
	p.memory = memory
	for cell := cellCount - 1; cell >= 0; cell-- {
		p.free = append(p.free, cell)
	}
	return nil
}

// borrow returns a free cell, or noCell.
func (s *Sender) borrow() int {
	pool := &s.node.cells
	if len(s.loans) == cellsPerPeer {
		s.refresh()
	} else if len(pool.free) == 0 {
		pool.recall()
	}
	if len(s.loans) == cellsPerPeer || len(pool.free) == 0 {
		return noCell
	}
	if !s.borrowing {
		s.borrowing, pool.borrowers = true, append(pool.borrowers, s)
	}
	cell := pool.free[len(pool.free)-1]
	pool.free = pool.free[:len(pool.free)-1]
	s.loans = append(s.loans, loan{cell, s.position + sys.Line})
	return cell
}

// Starved reports whether a long message would have to go through the ring in small pieces.
func (s *Sender) Starved() bool {
	pool := &s.node.cells
	if len(s.fleet.held)+len(pool.free) == 0 {
		pool.recall()
	}
	return len(s.fleet.held)+len(pool.free) == 0
}

// recall takes back every cell that has been read.
func (p *cellPool) recall() {
	kept := p.borrowers[:0]
	for _, s := range p.borrowers {
		s.refresh()
		if s.borrowing = len(s.loans) > 0; s.borrowing {
			kept = append(kept, s)
		}
	}
	p.borrowers = kept
}

// refresh learns how far the reader has come, and repays the loans behind it.
func (s *Sender) refresh() {
	s.consumed = s.control.consumed.Load()
	repaid := 0
	for _, l := range s.loans {
		if int32(s.consumed-l.until) < 0 {
			break
		}
		s.node.cells.free = append(s.node.cells.free, l.cell)
		repaid++
	}
	s.loans = s.loans[:copy(s.loans, s.loans[repaid:])]
}
