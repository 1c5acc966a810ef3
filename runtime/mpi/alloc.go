package mpi

import (
	"fmt"
	"math"

	"example.com/osubench/runtime/internal/sys"
)

// Alloc returns n zeroed elements in memory that the other ranks of the node can
// reach. A long message from such a buffer is copied once, with no system call,
// and by both ranks at once if it goes to another. Where that would slow the
// program's own writes to the buffer, it travels as an ordinary slice does.
//
// The garbage collector does not manage it: pass it to [Free], or keep it until the process ends.
func Alloc[T Scalar](c *Comm, n int) ([]T, error) {
	label, start := plain("Alloc"), c.enter()
	if n < 0 || n > math.MaxInt/sizeOf[T]() {
		return nil, c.leave(start, label, 0, fmt.Errorf("%w: cannot allocate %d elements", ErrBuffer, n))
	}
	memory, err := c.engine.Node().Heap.Alloc(n * sizeOf[T]())
	return sys.Elements[T](memory), c.leave(start, label, len(memory), err)
}

// Free gives back a buffer from [Alloc]. It refuses one that an operation is still using.
func Free[T Scalar](c *Comm, buf []T) error {
	label, start := plain("Free"), c.enter()
	return c.leave(start, label, 0, c.job.free(sys.Bytes(buf)))
}

func (j *job) free(buffer []byte) error {
	heap := &j.engine.Node().Heap
	block, err := heap.Block(buffer)
	if err != nil {
		return err
	}
	overlaps := func(other []byte) bool { return sys.Overlap(block, other) }
	for c := range j.comms {
		if c.group.Uses(overlaps) {
			return fmt.Errorf("%w: a collective call is still using it", ErrBuffer)
		}
	}
	if r := j.engine.Unfinished(overlaps); r != nil {
		return fmt.Errorf("%w: %s is still using it", ErrBuffer, r.Label)
	}
	heap.Free(buffer)
	return nil
}
