package shm

import (
	"bytes"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"testing"

	"example.com/osubench/runtime/internal/sys"
	"example.com/osubench/runtime/internal/wire"
)

// The race detector ignores mapped memory, so this runs a ring on Go's heap.
// The payload is all ones: any of it that were taken for a flag would pass for a record.
func TestRingBetweenGoroutines(t *testing.T) {
	for _, size := range []int{narrowRing, wideRing} {
		const records = 50_000
		memory := sys.Bytes(make([]uint64, size/8))
		s := &Sender{ringWriter: newRingWriter(memory), fleet: new(fleet), bell: &Bell{word: new(atomic.Uint32)}}
		r := &Receiver{ringReader: newRingReader(memory), bell: &Bell{word: new(atomic.Uint32)}}
		ones := bytes.Repeat([]byte{0xff}, s.maxRecord-frameSize)
		lengths := func() func() int {
			random := rand.New(rand.NewPCG(1, 2))
			return func() int { return random.IntN(len(ones)+1) >> random.IntN(8) }
		}
		go func() {
			next := lengths()
			for i := range int64(records) {
				for payload := ones[:next()]; !s.SendWhole(wire.Eager, &wire.Header{Size: i}, payload); {
					runtime.Gosched()
				}
			}
		}()
		next := lengths()
		for i := range int64(records) {
			for r.Peek() == nil {
				runtime.Gosched()
			}
			if f, want := r.Peek(), ones[:next()]; f.Kind != wire.Eager || f.Size != i || !bytes.Equal(r.Payload(), want) {
				t.Fatalf("record %d of %d bytes came as number %d of %d bytes", i, len(want), f.Size, f.length())
			}
			r.Consume()
		}
		if r.Peek() != nil || r.position >= firstPosition {
			t.Errorf("at position %d, which should have wrapped, the ring holds %v", r.position, r.Peek())
		}
	}
}
