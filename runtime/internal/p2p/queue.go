package p2p

import "example.com/osubench/runtime/internal/wire"

// A pattern says which fields of an envelope are wildcards.
type pattern uint8

const (
	exact     pattern = 0
	anySource pattern = 1
	anyTag    pattern = 2
	patterns          = 4
	// byAge is the slot of node.links for the list of the whole queue.
	byAge = patterns
)

func patternOf(e wire.Envelope) (p pattern) {
	if e.Source == Any {
		p |= anySource
	}
	if e.Tag == Any {
		p |= anyTag
	}
	return p
}

func (p pattern) blank(e wire.Envelope) wire.Envelope {
	if p&anySource != 0 {
		e.Source = Any
	}
	if p&anyTag != 0 {
		e.Tag = Any
	}
	return e
}

func matches(receive, message wire.Envelope) bool {
	return receive.Context == message.Context &&
		(receive.Source == message.Source || receive.Source == Any) &&
		(receive.Tag == message.Tag || receive.Tag == Any)
}

// A node is an item's place in a queue. All its lists are circular and oldest first.
type node[T any] struct {
	item    *T
	key     wire.Envelope
	indexed uint8 // a bit for each pattern whose index holds it
	age     uint64
	links   [patterns + 1]struct{ prev, next *node[T] }
}

// join adds n to the end of the list that starts at first, and returns the new start.
func (n *node[T]) join(first *node[T], list pattern) *node[T] {
	if first == nil {
		n.links[list].prev, n.links[list].next = n, n
		return n
	}
	last := first.links[list].prev
	n.links[list].prev, n.links[list].next = last, first
	last.links[list].next, first.links[list].prev = n, n
	return first
}

// leave is the inverse of join.
func (n *node[T]) leave(first *node[T], list pattern) *node[T] {
	prev, next := n.links[list].prev, n.links[list].next
	prev.links[list].next, next.links[list].prev = next, prev
	switch {
	case next == n:
		return nil
	case first == n:
		return next
	}
	return first
}

// A queue holds receives or messages that wait for a match, in MPI's order.
//
// Most matches are at its head. When one is not, the queue is indexed for the
// pattern in question. Each item enters an index once, so a match takes
// amortised constant time at any depth, and in-order traffic never hashes.
type queue[T any] struct {
	first   *node[T]
	clock   uint64
	indexes [patterns]map[wire.Envelope]*node[T]
}

// scanDepth is how many items are worth comparing before hashing.
const scanDepth = 8

func (q *queue[T]) push(n *node[T], key wire.Envelope) {
	q.clock++
	n.key, n.age = key, q.clock
	q.first = n.join(q.first, byAge)
}

func (q *queue[T]) remove(n *node[T]) {
	if q.first = n.leave(q.first, byAge); n.indexed != 0 {
		q.unindex(n)
	}
}

func (q *queue[T]) unindex(n *node[T]) {
	for p := exact; n.indexed != 0; p++ {
		if n.indexed&(1<<p) == 0 {
			continue
		}
		n.indexed &^= 1 << p
		if key := p.blank(n.key); n.links[p].next == n {
			n.leave(n, p)
			delete(q.indexes[p], key)
		} else {
			q.indexes[p][key] = n.leave(q.indexes[p][key], p)
		}
	}
}

// lookUp returns the oldest item whose key, blanked by p, is key.
func (q *queue[T]) lookUp(p pattern, key wire.Envelope) *node[T] {
	if q.indexes[p] == nil {
		q.indexes[p] = map[wire.Envelope]*node[T]{}
	}
	// The items not yet indexed are the youngest.
	var oldest *node[T]
	for n := q.first.links[byAge].prev; n.indexed&(1<<p) == 0 && oldest != q.first; n = n.links[byAge].prev {
		oldest = n
	}
	for n := oldest; n != nil && n.indexed&(1<<p) == 0; n = n.links[byAge].next {
		n.indexed |= 1 << p
		bucket := p.blank(n.key)
		if first := q.indexes[p][bucket]; n.join(first, p) != first {
			q.indexes[p][bucket] = n
		}
	}
	return q.indexes[p][key]
}

// oldestMessage searches a queue of messages for what a receive would get.
func (q *queue[T]) oldestMessage(receive wire.Envelope) *node[T] {
	for n, depth := q.first, 0; n != nil; depth++ {
		if matches(receive, n.key) {
			return n
		}
		if n = n.links[byAge].next; n == q.first {
			break
		}
		if depth == scanDepth {
			return q.lookUp(patternOf(receive), receive)
		}
	}
	return nil
}

// oldestReceive searches a queue of receives for the one that gets a message.
func (q *queue[T]) oldestReceive(message wire.Envelope) *node[T] {
	if q.first == nil || matches(q.first.key, message) {
		return q.first
	}
	for n, depth := q.first.links[byAge].next, 0; depth < scanDepth; n, depth = n.links[byAge].next, depth+1 {
		if n == q.first {
			return nil
		}
		if matches(n.key, message) {
			return n
		}
	}
	var oldest *node[T]
	for p := range pattern(patterns) {
		if n := q.lookUp(exact, p.blank(message)); n != nil && (oldest == nil || n.age < oldest.age) {
			oldest = n
		}
	}
	return oldest
}
