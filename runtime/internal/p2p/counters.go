package p2p

import (
	"time"

	"example.com/osubench/runtime/internal/sys"
	"example.com/osubench/runtime/internal/wire"
	"example.com/osubench/runtime/timeline"
)

type tally struct {
	queued         int64 // unexpected messages held now
	collectiveSent int64
	timeline.Peer

	// hold is that of the latest message to find a buffer full. Blocked and ReceivedMessages were then as below.
	hold         *timeline.Hold
	blockedThen  time.Duration
	receivedThen int64
}

func (e *Engine) countSend(p *peer, protocol protocol, context uint32, size int) {
	p.tally.collectiveSent += int64(context % 2)
	p.tally.SentMessages++
	p.tally.SentBytes += int64(size)
	e.protocols[protocol]++
}

func (e *Engine) countReceive(p *peer, context uint32, size int) {
	e.collectiveReceived += int64(context % 2)
	p.tally.ReceivedMessages++
	p.tally.ReceivedBytes += int64(size)
}

// outOfCredit is called before the message is counted.
func (t *tally) outOfCredit(capacity int64) {
	t.NoCreditMessages++
	if t.FirstNoCredit == 0 {
		t.FirstNoCredit, t.CreditHold.Capacity = t.SentMessages+1, capacity
	}
	t.held(&t.CreditHold, t.SentMessages+1)
}

// backlogged is called after the message is counted. A long message that fills
// the channel by itself is no sign of a slow receiver.
func (t *tally) backlogged(waiting *transfer) {
	if waiting.kind != wire.Eager && waiting.kind != wire.Offer {
		return
	}
	if t.FirstChannelFull == 0 {
		t.FirstChannelFull = t.SentMessages
	}
	t.held(&t.ChannelHold, t.SentMessages)
}

// held notes that a message found a buffer full. It reads the clock only
// after a wait, so that a burst of non-blocking sends stays cheap.
func (t *tally) held(h *timeline.Hold, message int64) {
	if h.FirstAt == 0 || t.Blocked != t.blockedThen {
		if h.LastAt, h.LastMessage = sys.Now(), message; h.FirstAt == 0 {
			h.FirstAt = h.LastAt
		}
	}
	t.settleHold()
	t.hold = h
}

// settleHold charges the waits since the latest held message to its buffer,
// unless the peer has sent something since: a wait may have been for that.
func (t *tally) settleHold() {
	if t.hold != nil && t.ReceivedMessages == t.receivedThen {
		t.hold.Blocked += t.Blocked - t.blockedThen
	} else {
		t.hold = nil
	}
	t.blockedThen, t.receivedThen = t.Blocked, t.ReceivedMessages
}

// Transport names what carries messages to a rank.
func (e *Engine) Transport(rank int) string {
	if e.peers[rank].remote() {
		return timeline.TCP
	}
	return timeline.SharedMemory
}

// Counters returns the totals so far, but for those of collectives.
func (e *Engine) Counters() timeline.Counters {
	c := timeline.Counters{Blocked: e.blocked, Elapsed: sys.Now(), Protocols: map[string]int64{}}
	for protocol, count := range e.protocols {
		if count > 0 {
			c.Protocols[protocolNames[protocol]] = count
		}
	}
	for rank := range e.peers {
		e.peers[rank].tally.settleHold()
		if t := e.peers[rank].tally.Peer; t.SentMessages+t.ReceivedMessages > 0 {
			t.Rank, t.Transport, t.Reason = rank, e.Transport(rank), e.member.Reason(e.rank, rank)
			c.Peers = append(c.Peers, t)
		}
	}
	return c
}
