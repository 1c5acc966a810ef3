package shm

import (
	"encoding/binary"

	"example.com/osubench/runtime/internal/sys"
)

// A peer that reads a buffer of the shared heap takes its lines, and the owner's next stores must
// fetch each back. Between distant cores that costs three times as much as both copies through
// cells. So what matters to a sender is whether the program keeps writing to the buffer.

const (
	// cachedMax is the longest buffer whose lines may still be with a reader when they are next written.
	cachedMax = 8 << 20
	// rewriteMemory is for how many sends a change counts, since one content may go to several peers.
	rewriteMemory = 8
)

// A sighting is what a buffer looked like when it was last sent.
type sighting struct {
	address uintptr
	size    int
	digest  uint64
	changed int // counts down from rewriteMemory
}

// Rewritten notes a send of b, and reports whether b has changed between its recent sends.
// It samples a few words. A wrong answer costs time, and never changes what is copied.
func (n *Node) Rewritten(b []byte) bool {
	const samples, spread = 8, 0x9e3779b97f4a7c15
	if len(b) < samples*sys.Line || len(b) > cachedMax {
		return false
	}
	now := sighting{address: sys.Address(b), size: len(b)}
	for i := range samples {
		now.digest = (now.digest + binary.NativeEndian.Uint64(b[len(b)/samples&^(sys.Line-1)*i:])) * spread
	}
	last := &n.sightings[uint8(uint64(now.address)*spread>>56)]
	if last.address == now.address && last.size == now.size {
		if now.changed = max(last.changed-1, 0); last.digest != now.digest {
			now.changed = rewriteMemory
		}
	}
	*last = now
	return now.changed > 0
}
