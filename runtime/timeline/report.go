package timeline

import "example.com/osubench/runtime/topo"

// A Report is what one rank can tell about itself.
type Report struct {
	Rank int    `json:"rank"`
	Host string `json:"host"`
	// Node is the same for ranks that share memory.
	Node int `json:"node"`
	// Transports lists the other ranks, as [topo.Ranges], by the transport that leads to them.
	Transports map[string]string `json:"transports,omitempty"`
	PID        int               `json:"pid"`
	// CPUs is the affinity that the rank has now, whatever it was started with.
	CPUs topo.CPUSet `json:"cpus"`
	// SingleCopy is "cma", or why cross-memory attach to the next rank does not work.
	SingleCopy string   `json:"single_copy,omitempty"`
	Counters   Counters `json:"counters"`
	Profile    *Profile `json:"profile,omitempty"`
	Trace      *Trace   `json:"trace,omitempty"`
}
