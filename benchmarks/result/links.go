package result

import (
	"encoding/json"
	"fmt"
	"slices"
)

// MaxLinkedHosts keeps the square matrices of [Links] within a file that can be read back.
const MaxLinkedHosts = 4096

// Links are measurements between pairs of hosts.
type Links struct {
	// Hosts are distinct, and in the order in which the job was given them.
	Hosts []string `json:"hosts"`
	// Simulated means that the figures come from a model.
	Simulated bool `json:"simulated,omitempty"`
	// Latency and Bandwidth are indexed by sender and then receiver, and are 0 only on the
	// diagonal. Each is from a [LinkSample] that was taken while other pairs were busy too.
	Latency   [][]float32 `json:"latency_us"`
	Bandwidth [][]float32 `json:"bandwidth_mb_s"`
	// Retests are in time order.
	Retests []Retest `json:"retests,omitempty"`
}

// NodeName is what [Links.Hosts] calls one of the nodes into which a host was split.
func NodeName(host string, node int) string { return fmt.Sprintf("%s/%d", host, node) }

// A Flow leads from one of [Links.Hosts] to another, by index.
type Flow struct {
	From int `json:"from"`
	To   int `json:"to"`
}

// A LinkSample is one measurement of a flow.
type LinkSample struct {
	// Latency is half of the shortest round trip, in microseconds.
	Latency float32 `json:"latency_us"`
	// Bandwidth is one-way, in MB/s.
	Bandwidth float32 `json:"bandwidth_mb_s"`
}

// A Retest is a flow measured again with no other running.
type Retest struct {
	Flow
	LinkSample
	// Control is an ordinary flow, measured alone right afterwards.
	Control LinkSample `json:"control"`
}

// UnmarshalJSON refuses links that break the rules in the comments of [Links].
func (l *Links) UnmarshalJSON(data []byte) error {
	type plain Links
	if err := json.Unmarshal(data, (*plain)(l)); err != nil {
		return err
	}
	n := len(l.Hosts)
	if n < 2 || n > MaxLinkedHosts || len(slices.Compact(slices.Sorted(slices.Values(l.Hosts)))) < n {
		return fmt.Errorf("links need from 2 to %d hosts, each named once", MaxLinkedHosts)
	}
	for _, matrix := range [][][]float32{l.Latency, l.Bandwidth} {
		if len(matrix) != n || slices.ContainsFunc(matrix, func(row []float32) bool { return len(row) != n }) {
			return fmt.Errorf("the links of %d hosts need %[1]d rows of %[1]d latencies, and of bandwidths", n)
		}
		for from, row := range matrix {
			for to, value := range row {
				if value <= 0 && from != to {
					return fmt.Errorf("the link from %s to %s has no measurement", l.Hosts[from], l.Hosts[to])
				}
			}
		}
	}
	for i, r := range l.Retests {
		if r.From == r.To || min(r.From, r.To) < 0 || max(r.From, r.To) >= n || min(r.Latency, r.Bandwidth, r.Control.Latency, r.Control.Bandwidth) <= 0 {
			return fmt.Errorf("retest %d of the links lacks two hosts or a measurement", i+1)
		}
	}
	return nil
}
