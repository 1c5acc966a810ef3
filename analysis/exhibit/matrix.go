package exhibit

import (
	"fmt"
	"math"
	"strings"
)

// A Grid is a matrix in which each cell stands for a square block of the original's.
type Grid struct {
	Cells [][]Cell
	// Block is the side of a block.
	Block int
	// Best and Worst are the ends of the scale that shades the cells.
	Best, Worst float64
	log         bool
}

// A Cell has the worst value of its block, or NaN, and is flagged if any of the block is.
type Cell struct {
	Value   float64
	Flagged bool
}

// Size returns the number of rows and columns.
func (m *Matrix) Size() (rows, columns int) {
	for _, row := range m.Cells {
		columns = max(columns, len(row))
	}
	return len(m.Cells), columns
}

// Pool shrinks m to at most side rows and columns.
func (m *Matrix) Pool(side int) Grid {
	rows, columns := m.Size()
	block := max(1, (max(rows, columns)+side-1)/side)
	g := Grid{Block: block, Cells: make([][]Cell, (rows+block-1)/block)}
	for i := range g.Cells {
		g.Cells[i] = make([]Cell, (columns+block-1)/block)
		for j := range g.Cells[i] {
			g.Cells[i][j].Value = math.NaN()
		}
	}
	low, high, isRate := math.Inf(1), math.Inf(-1), m.Value.Unit.IsRate()
	for i, row := range m.Cells {
		for j, v := range row {
			if math.IsNaN(v) || math.IsInf(v, 0) {
				continue
			}
			low, high = min(low, v), max(high, v)
			if cell := &g.Cells[i/block][j/block]; math.IsNaN(cell.Value) || (v < cell.Value) == isRate {
				cell.Value = v
			}
		}
	}
	for _, at := range m.Flagged {
		if i, j := at[0], at[1]; i >= 0 && i < rows && j >= 0 && j < columns {
			g.Cells[i/block][j/block].Flagged = true
		}
	}
	if low > high {
		low, high = 0, 0
	}
	g.log = m.Value.Log && low > 0
	// A scale that spans only the noise would make sound cells look faulty.
	const leastSpan = 1.5
	switch {
	case low == 0 && high == 0:
		g.Best, g.Worst = 0, 1
	case isRate:
		g.Best, g.Worst = high, min(low, high/leastSpan)
	default:
		g.Best, g.Worst = low, max(high, low+math.Abs(low)*(leastSpan-1))
	}
	return g
}

// Note says what a cell stands for, if that is more than one of the matrix's.
func (g Grid) Note() string {
	if g.Block == 1 {
		return ""
	}
	return fmt.Sprintf("Each cell shows the worst of %d by %d.", g.Block, g.Block)
}

// FirstFlagged names the first few flagged cells, for where the axes have no room for every name.
func (m *Matrix) FirstFlagged() string {
	const few = 3
	var names []string
	for _, at := range m.Flagged[:min(len(m.Flagged), few)] {
		names = append(names, "("+m.Rows.Name(at[0])+", "+m.Columns.Name(at[1])+")")
	}
	if len(m.Flagged) > few {
		names = append(names, fmt.Sprintf("and %d more", len(m.Flagged)-few))
	}
	return strings.Join(names, " ")
}

// Between returns the value of a given badness.
func (g Grid) Between(badness float64) float64 {
	if g.log {
		return g.Best * math.Pow(g.Worst/g.Best, badness)
	}
	return g.Best + badness*(g.Worst-g.Best)
}

// Badness places v on the scale, from 0 for the best to 1 for the worst.
func (g Grid) Badness(v float64) float64 {
	badness := (v - g.Best) / (g.Worst - g.Best)
	if g.log {
		badness = math.Log(v/g.Best) / math.Log(g.Worst/g.Best)
	}
	if math.IsNaN(badness) {
		return 0
	}
	return min(max(badness, 0), 1)
}
