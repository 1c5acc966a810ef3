package shm

// A shuttle is a cell that stays with whoever read it, for that rank's next message the other
// way. Its lines are then in the writer's cache, where a lent cell's must first be taken
// from the reader's. Each wide ring brings this many. One-way traffic runs out of them, and borrows.
const shuttleCount = 8

// shuttleMin is where a shuttle beats the ring, whose payload arrives sooner after its flag.
const shuttleMin = 1 << 10

// A fleet is the shuttles between this rank and one peer. They are numbered after the pool's cells.
type fleet struct {
	banks [2]bank // the lower seat's first
	held  []int   // a stack, so that the one just read goes first
}

func isShuttle(cell int) bool { return cell >= cellCount }

func (n *Node) fleet(peer int) *fleet {
	if n.fleets[peer] == nil {
		n.fleets[peer] = new(fleet)
	}
	return n.fleets[peer]
}

// enlist adds the shuttles that one rank brings to its channel to another, and returns the first.
func (f *fleet) enlist(memory []byte, from, to int) (first int) {
	side := 0
	if from > to {
		side = 1
	}
	f.banks[side] = memory
	return cellCount + side*shuttleCount
}

func (f *fleet) at(cell int) []byte {
	shuttle := uint(cell - cellCount)
	return f.banks[shuttle/shuttleCount].at(int(shuttle % shuttleCount))
}

// take returns a shuttle. There must be one.
func (f *fleet) take() (cell int) {
	last := len(f.held) - 1
	cell, f.held = f.held[last], f.held[:last]
	return cell
}

// bringShuttles is part of opening a wide ring to a peer.
func (s *Sender) bringShuttles(peer int) error {
	memory, err := s.node.Heap.Reserve(shuttleCount * cellSize)
	if err != nil {
		return err
	}
	first := s.fleet.enlist(memory, s.node.rank, peer)
	for i := range shuttleCount {
		s.fleet.held = append(s.fleet.held, first+i)
	}
	s.control.shuttles.Store(uint64(s.node.Place(memory)))
	return nil
}
