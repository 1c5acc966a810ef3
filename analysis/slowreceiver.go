package analysis

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"example.com/osubench/analysis/stats"
	"example.com/osubench/benchmarks/result"
	"example.com/osubench/runtime/timeline"
)

// Healthy streams fill their buffers too, and their senders wait while the receiver copies. So a receiver
// is given an allowance for its traffic, a few times what the runtime takes, and only time beyond it counts.
const (
	secondsPerMessage = 0.25e-6
	// A socket is written once for each message, but a full one is read many messages at a time.
	secondsPerSocketWrite = 10e-6
	sharedBytesPerSecond  = 4e9
	socketBytesPerSecond  = 0.5e9
)

// What is beyond the allowance must be minHeldShare of a sender's life, and outlast a few time slices given to a stranger.
const (
	minHeldShare   = 0.2
	minHeldSeconds = 0.025
)

// A heldSender is a rank that waited to send to one peer.
type heldSender struct {
	rank *result.Rank
	to   timeline.Peer
	// held is in seconds.
	held float64
}

// heldSenders lists, for each receiver, the ranks that waited long to send to it, the longest first.
func heldSenders(launch *result.Launch) map[int][]heldSender {
	senders := map[int][]heldSender{}
	for i := range launch.Ranks {
		rank, sending := &launch.Ranks[i], map[int]time.Duration{}
		if rank.Profile != nil {
			for _, call := range rank.Profile.Calls {
				if call.Sends() {
					sending[call.Peer] += call.Time
				}
			}
		}
		for _, to := range rank.Counters.Peers {
			// Counters leave out a wait that may have been for a reply. A profile tells the two apart.
			held := max(to.ChannelHold.Blocked+to.CreditHold.Blocked, min(to.Blocked, sending[to.Rank])).Seconds()
			if held >= minHeldSeconds && rank.Counters.Elapsed > 0 && to.Rank != rank.Rank {
				senders[to.Rank] = append(senders[to.Rank], heldSender{rank, to, held})
			}
		}
	}
	for _, list := range senders {
		slices.SortStableFunc(list, func(a, b heldSender) int { return cmp.Compare(b.held, a.held) })
	}
	return senders
}

func (s heldSender) elapsed() float64 { return s.rank.Counters.Elapsed.Seconds() }

// buffer returns the hold that cost most, and the first message that met it: 0 if no buffer filled.
func (s heldSender) buffer() (hold timeline.Hold, first int64) {
	if s.to.FirstChannelFull == 0 || s.to.CreditHold.Blocked > s.to.ChannelHold.Blocked {
		return s.to.CreditHold, s.to.FirstNoCredit
	}
	return s.to.ChannelHold, s.to.FirstChannelFull
}

// A slowReceiver is a rank that was outside the runtime while others waited to send to it.
type slowReceiver struct {
	rank    *result.Rank
	senders []heldSender
	stream
	// away is the seconds of the first sender's wait in which the receiver was not known to be in the runtime.
	away float64
}

// A stream is what is known of the messages from a sender to a receiver. Times are from its first message.
type stream struct {
	// sent and received are nil if they were not recorded.
	sent, received throughput
	drop           rateDrop
	dropped        bool
	// outside is the share of its time that the receiver spent outside the runtime from the drop on, or 0 without a profile.
	outside float64
	// lateShare is the share of the messages that came from the drop on.
	lateShare float64
}

func followStream(launch *result.Launch, sender heldSender, receiver *result.Rank) stream {
	s := stream{sent: floodThroughput(launch), lateShare: 1}
	var receipts []timeline.Sample
	if from, to := sender.rank.Profile, receiver.Profile; from != nil && to != nil {
		if sends := flowWith(from.Sent, receiver.Rank); len(sends) > 0 {
			origin := sends[0].At.Seconds()
			s.sent, receipts = sampledThroughput(sends, -origin), flowWith(to.Received, sender.rank.Rank)
			// Depth needs one clock, and a receiver that named the sender in every receive.
			if len(receipts) > 0 && receipts[len(receipts)-1].Messages == sends[len(sends)-1].Messages && receiver.Host == sender.rank.Host {
				s.received = sampledThroughput(receipts, to.Start.Sub(from.Start).Seconds()-origin)
			}
		}
	}
	_, first := sender.buffer()
	// Non-blocking sends do not slow down: their wait comes after the last of them.
	if first > 0 && len(s.sent) > 0 && s.sent.end().seconds > sender.held/2 {
		s.drop, s.dropped = s.sent.drop(float64(first))
	}
	i := slices.IndexFunc(receipts, func(r timeline.Sample) bool { return float64(r.Messages) >= s.drop.messages })
	if i >= 0 && i < len(receipts)-1 {
		start, end := receipts[i], receipts[len(receipts)-1]
		if end.At > start.At && end.Messages > start.Messages {
			s.outside = min(max(1-float64(end.InRuntime-start.InRuntime)/float64(end.At-start.At), 0), 1)
			s.lateShare = 1 - float64(start.Messages)/float64(end.Messages)
		}
	}
	return s
}

// depths estimates the messages that were sent and not yet received, as each message that both ends timed was sent.
// A stall between two samples throws one estimate off, so each is the median of five.
func (s stream) depths() (depths []headway) {
	var raw []float64
	for _, at := range s.sent {
		if len(s.received) > 0 && s.received[s.received.upTo(at.messages)].messages == at.messages {
			depths, raw = append(depths, at), append(raw, max(at.messages-s.received.messagesAt(at.seconds), 0))
		}
	}
	for i := range depths {
		depths[i].messages = stats.Median(raw[max(i-2, 0):min(i+3, len(raw))])
	}
	return depths
}

// slowReceivers has the one that cost a sender most first.
func slowReceivers(run *result.Run, launch *result.Launch) (slow []slowReceiver) {
	senders, ranks := heldSenders(launch), map[int]*result.Rank{}
	for i := range launch.Ranks {
		ranks[launch.Ranks[i].Rank] = &launch.Ranks[i]
	}
	for _, number := range slices.Sorted(maps.Keys(senders)) {
		rank, worst := ranks[number], senders[number][0]
		if rank == nil || rank.Counters.Elapsed == 0 {
			continue
		}
		r := slowReceiver{rank: rank, senders: senders[number], stream: followStream(launch, worst, rank)}
		r.away = max(worst.held-rank.Counters.Blocked.Seconds(), worst.held*r.outside)
		if r.away < minHeldShare*worst.elapsed() {
			continue
		}
		stretch := cpuShortage(run, launch, rank)
		if r.away-stretch*r.allowance() >= max(minHeldShare*worst.elapsed(), stretch*minHeldSeconds) {
			slow = append(slow, r)
		}
	}
	slices.SortStableFunc(slow, func(a, b slowReceiver) int { return cmp.Compare(b.senders[0].held, a.senders[0].held) })
	return slow
}

// allowance is the seconds that the runtime might need for the receiver's traffic.
func (r slowReceiver) allowance() (seconds float64) {
	for _, peer := range r.rank.Counters.Peers {
		perSend, bytesPerSecond := secondsPerMessage, sharedBytesPerSecond
		if peer.Transport == timeline.TCP {
			perSend, bytesPerSecond = secondsPerSocketWrite, socketBytesPerSecond
		}
		received := float64(peer.ReceivedMessages)
		if peer.Rank == r.senders[0].rank.Rank {
			received *= r.lateShare
		}
		seconds += received*secondsPerMessage + float64(peer.SentMessages)*perSend + float64(peer.ReceivedBytes+peer.SentBytes)/bytesPerSecond
	}
	return seconds
}

// cpuShortage is how many times longer a rank's work may take for want of a CPU of its own.
func cpuShortage(run *result.Run, launch *result.Launch, rank *result.Rank) float64 {
	var mates, rivals float64
	for i := range launch.Ranks {
		if other := &launch.Ranks[i]; other.Host == rank.Host {
			if mates++; other.CPUs.Overlaps(rank.CPUs) {
				rivals++
			}
		}
	}
	shortage := max(1, rivals/float64(max(rank.CPUs.Len(), 1)))
	for _, h := range run.Hosts {
		if h.Name == rank.Host && h.Quota > 0 {
			shortage = max(shortage, mates/h.Quota)
		}
	}
	if launch.Watch != nil {
		for _, s := range launch.Watch.Scheduling {
			if s.Rank == rank.Rank && s.RunSeconds > 0 {
				shortage = max(shortage, 1+(s.WaitSeconds+s.StealSeconds)/s.RunSeconds)
			}
		}
	}
	return shortage
}
