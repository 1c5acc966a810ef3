// Package timeline defines what the runtime records about a rank. Its JSON
// names are part of the result file's format.
package timeline

import "time"

// The transports, within a node and between nodes.
const (
	SharedMemory = "shm"
	TCP          = "tcp"
)

// The reasons for a transport.
const (
	SameNode        = "same node"
	AnotherHost     = "another host"
	EmulatedNode    = "another emulated node"
	SharedMemoryOff = "shared memory is turned off"
)

// Counters are a rank's totals since it joined the job. They are always on.
type Counters struct {
	// Peers has an entry for each rank that this one exchanged point-to-point messages with.
	Peers []Peer `json:"peers,omitempty"`
	// Protocols counts messages sent, by the name of the protocol that carried them.
	Protocols map[string]int64 `json:"protocols,omitempty"`
	// Algorithms counts collective calls, by "operation/algorithm".
	Algorithms map[string]int64 `json:"algorithms,omitempty"`
	// Blocked is the time spent waiting, summed over goroutines. Unless it is for room in a channel,
	// a wait's first microsecond or two is not counted: reading the clock would slow short messages.
	Blocked time.Duration `json:"blocked_ns,omitempty"`
	// Elapsed is the age of the process.
	Elapsed time.Duration `json:"elapsed_ns,omitempty"`
}

// Peer counts the traffic between a rank and one other.
type Peer struct {
	Rank      int    `json:"rank"`
	Transport string `json:"transport"`
	// Reason says why that transport was chosen.
	Reason string `json:"reason,omitempty"`

	SentMessages     int64 `json:"sent_messages"`
	SentBytes        int64 `json:"sent_bytes"`
	ReceivedMessages int64 `json:"received_messages"`
	ReceivedBytes    int64 `json:"received_bytes"`

	// QueueHighWater is the most messages from the peer that were held at once for want of a receive.
	QueueHighWater int64 `json:"queue_high_water"`
	// Blocked is the part of [Counters.Blocked] spent in waits for this peer alone.
	Blocked time.Duration `json:"blocked_ns"`
	// FirstChannelFull is the number, from 1, of the first message to the peer that found the channel full.
	FirstChannelFull int64 `json:"first_channel_full,omitempty"`
	// FirstNoCredit is the number of the first that found no credit, and NoCreditMessages how many did.
	FirstNoCredit    int64 `json:"first_no_credit,omitempty"`
	NoCreditMessages int64 `json:"no_credit_messages,omitempty"`
	// ChannelHold and CreditHold are what came of those messages.
	ChannelHold Hold `json:"channel_hold,omitzero"`
	CreditHold  Hold `json:"credit_hold,omitzero"`
}

// A Hold is the effect of a full buffer on the messages to one peer. Its times are ages of the process.
type Hold struct {
	// FirstAt is when the buffer first filled, and LastAt when message LastMessage found it full.
	FirstAt     time.Duration `json:"first_at_ns"`
	LastAt      time.Duration `json:"last_at_ns"`
	LastMessage int64         `json:"last_message"`
	// Blocked is the part of [Peer.Blocked] that can only have been for room in the buffer.
	Blocked time.Duration `json:"blocked_ns"`
	// Capacity is in messages like the first that did not fit. Only the credit's is known.
	Capacity int64 `json:"capacity,omitempty"`
}
