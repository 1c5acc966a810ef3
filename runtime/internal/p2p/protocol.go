package p2p

import (
	"fmt"
	"slices"

	"example.com/osubench/runtime/internal/shm"
	"example.com/osubench/runtime/internal/wire"
)

// A protocol is the way one message travels. The sender chooses it.
type protocol int

const (
	eager protocol = iota
	rendezvous
	crossMemory
	sharedHeap
	protocolCount
)

var protocolNames = [protocolCount]string{"eager", "rendezvous", "cma", "shared-heap"}

// A CopyMethod overrides how large messages in ordinary memory are copied.
type CopyMethod string

// The methods.
const (
	CopyAuto   CopyMethod = "auto"
	CopyStaged CopyMethod = "staged"
	CopyCMA    CopyMethod = "cma"
)

// ParseCopyMethod reads a method's name. The empty name is [CopyAuto].
func ParseCopyMethod(name string) (CopyMethod, error) {
	if name == "" {
		return CopyAuto, nil
	}
	if !slices.Contains([]CopyMethod{CopyAuto, CopyStaged, CopyCMA}, CopyMethod(name)) {
		return "", fmt.Errorf("there is no copy method %q; use auto, staged or cma", name)
	}
	return CopyMethod(name), nil
}

const (
	// shortMax is the longest message that is always eager while there is credit.
	shortMax = 2016
	// eagerMax is where the round trip of a rendezvous stops mattering within a node.
	eagerMax = 256 << 10
	// cmaMin is where the kernel's one copy beats two that do not run side by side.
	cmaMin = 32 << 10
	// starvedCMAMin is where it beats a narrow ring.
	starvedCMAMin = 6 << 10
)

// helpMin is the size from which a second copier repays the frames that it takes.
func helpMin(source shm.Place) int {
	if source.Shared() {
		return 128 << 10
	}
	return 16 << 10
}

func (e *Engine) chooseProtocol(p *peer, data []byte, mode Mode) protocol {
	if len(data) > shortMax && !p.remote() {
		switch shared := e.node.Place(data).Shared(); {
		case shared && e.prefersSharing(data, mode):
			return sharedHeap
		case !shared && e.prefersCMA(p, len(data), mode) && e.node.CanAttach(p.seat) == nil:
			return crossMemory
		}
	}
	limit := eagerMax
	if p.remote() { // a round trip costs more, but one message must not take all the credit
		limit = min(wire.MaxEager, int(e.budget/2))
	}
	if len(data) <= limit && e.pay(p, len(data)) {
		return eager
	}
	return rendezvous
}

// isMedium reports whether data is eager whenever there is credit, and may fit one frame.
func (e *Engine) isMedium(data []byte) bool {
	return len(data) <= shm.WholeMax && e.config.Copy != CopyCMA && !e.node.Place(data).Shared()
}

// prefersSharing is false where a peer's reading data in place would slow the program's next writes to it.
func (e *Engine) prefersSharing(data []byte, mode Mode) bool {
	return mode == FanOut || e.config.Copy == CopyCMA || !e.Rewrites(data) || len(data) > eagerMax && mode&Background != 0
}

// Rewrites notes a send of data from the shared heap, and reports whether peers had better not read it there.
func (e *Engine) Rewrites(data []byte) bool { return !e.crowded && e.node.Rewritten(data) }

// prefersCMA is mostly false. With a core at each end, two pipelined copies beat
// the kernel's one, by a factor of two or more once the program uses its data.
// The kernel wins where cells run short, or would push each other out of the cache.
func (e *Engine) prefersCMA(p *peer, size int, mode Mode) bool {
	switch {
	case e.config.Copy != CopyAuto:
		return e.config.Copy == CopyCMA
	case size > cmaMin:
		return mode == FanOut || e.crowded && e.node.HasManyPeers()
	}
	return e.crowded && size >= starvedCMAMin && p.out.Starved()
}
