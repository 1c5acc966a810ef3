// Package result defines the result file, and the one type that every source
// of evidence yields, whether osubench measured it or an importer read it from
// another tool's output. docs/result-file.md describes the format.
//
// Absent differs from zero: a source leaves out what it does not know.
package result

import (
	"time"

	"example.com/osubench/runtime/timeline"
	"example.com/osubench/runtime/topo"
)

// EnvProfile is set to have osubench trace the jobs that it starts, so that their ranks have a [Rank.Profile].
const EnvProfile = "OSUBENCH_PROFILE"

// A Run is one job, launched once or several times.
type Run struct {
	Source    Source    `json:"source"`
	Placement Placement `json:"placement,omitzero"`
	Hosts     []Host    `json:"hosts,omitempty"`
	// Launches are independent starts of the job, in time order. They are the
	// unit of replication: iterations within one are correlated.
	Launches []Launch `json:"launches"`
}

// Source says what produced a run.
type Source struct {
	// Tool is "osubench", or the name of the MPI or launcher whose output was imported.
	Tool    string   `json:"tool"`
	Version string   `json:"version,omitempty"`
	Command []string `json:"command,omitempty"`
	// Program is the end of Command: what osubench run started, with its arguments.
	Program []string `json:"program,omitempty"`
	// Numbering is absent where CPUs have the operating system's numbers.
	Numbering Numbering `json:"numbering,omitempty"`
	// Env holds the runtime's own settings, and no other environment variable.
	Env map[string]string `json:"env,omitempty"`
}

// Placement is the binding that was asked for, and how the ranks were spread. [Rank.CPUs] is the binding that was got.
type Placement struct {
	Bind    string `json:"bind,omitempty"`
	Level   string `json:"level,omitempty"`
	Threads int    `json:"threads,omitempty"`
	CPUMap  string `json:"cpu_map,omitempty"`

	Hosts int `json:"hosts,omitempty"`
	// Nodes counts the groups of ranks that share memory.
	Nodes int `json:"nodes,omitempty"`
	// Transport is "shm", "tcp" or "shm+tcp".
	Transport string `json:"transport,omitempty"`
	// Emulated means that a host was split into several nodes, and SharedMemoryOff that each rank was made one.
	Emulated        bool `json:"emulated,omitempty"`
	SharedMemoryOff bool `json:"shared_memory_off,omitempty"`
}

// A Host describes one machine of the job.
type Host struct {
	Name     string `json:"name"`
	Kernel   string `json:"kernel,omitempty"`
	Arch     string `json:"arch,omitempty"`
	CPUModel string `json:"cpu_model,omitempty"`
	// Allowed is the CPUs that the job was free to use.
	Allowed topo.CPUSet `json:"allowed,omitzero"`
	// Quota is the cgroup's limit, in CPUs; absent if there is none.
	Quota float64 `json:"quota,omitempty"`
	// Cores, Packages and NUMANodes each partition Allowed.
	Cores     []topo.CPUSet `json:"cores,omitempty"`
	Packages  []topo.CPUSet `json:"packages,omitempty"`
	NUMANodes []topo.CPUSet `json:"numa_nodes,omitempty"`
	// Checkup is set if the host was probed for what a job would meet.
	Checkup *Checkup `json:"checkup,omitempty"`
}

// A Launch is one start of the job.
type Launch struct {
	Start       time.Time `json:"start,omitzero"`
	WallSeconds float64   `json:"wall_seconds,omitempty"`
	// Variant is set if the launches of the run are not all alike.
	Variant *Variant `json:"variant,omitempty"`
	// Failure says why the launch ended early, if it did.
	Failure string      `json:"failure,omitempty"`
	States  []HostState `json:"states,omitempty"`
	Ranks   []Rank      `json:"ranks,omitempty"`
	Series  []Series    `json:"series,omitempty"`
	// Links is set if the launch measured the network between its hosts.
	Links *Links `json:"links,omitempty"`
	// Watch is set if the launch was watched as it ran.
	Watch *Watch `json:"watch,omitempty"`
	// Messages are the failures that an imported log reports.
	Messages []Message `json:"messages,omitempty"`
}

// HostState is the condition of a host during a launch.
type HostState struct {
	Host string `json:"host"`
	// Load is the one-minute load average at the start.
	Load *float64 `json:"load,omitempty"`
	// StealSeconds is the CPU time that the hypervisor withheld during the launch.
	StealSeconds *float64 `json:"steal_seconds,omitempty"`
	// Governor is the frequency governor of the first allowed CPU.
	Governor string `json:"governor,omitempty"`
}

// A Rank is one process of a launch.
type Rank struct {
	Rank int `json:"rank"`
	// Host is a [Host.Name], or empty where the source does not name hosts.
	Host string `json:"host,omitempty"`
	// Node is the same for ranks that share memory.
	Node *int `json:"node,omitempty"`
	// Transports lists the other ranks, as in "0-3,8", by the transport that leads to them.
	Transports map[string]string `json:"transports,omitempty"`
	PID        int               `json:"pid,omitempty"`
	// CPUs is the affinity mask that the rank really had.
	CPUs topo.CPUSet `json:"cpus,omitzero"`
	// Unbound means that the launcher said it did not bind the rank. CPUs may then be absent.
	Unbound bool `json:"unbound,omitempty"`
	// Sampled means that CPUs is where the rank was seen to run, and its mask may be wider.
	Sampled bool `json:"sampled,omitempty"`
	// Threads lists the rank's busy threads, where the source shows them.
	Threads []Thread `json:"threads,omitempty"`
	// SingleCopy is "cma", or the reason why cross-memory attach was not usable.
	SingleCopy string            `json:"single_copy,omitempty"`
	Counters   timeline.Counters `json:"counters,omitzero"`
	// Profile is set if the rank's calls were traced.
	Profile *timeline.Profile `json:"profile,omitempty"`
	Origin  Origin            `json:"origin,omitzero"`
}

// Origin is the place in a text that an imported value came from.
type Origin struct {
	File string `json:"file"`
	Line int    `json:"line,omitempty"`
}

// NewRank takes in what a rank of our runtime says about itself.
func NewRank(r timeline.Report) Rank {
	rank := Rank{Rank: r.Rank, Host: r.Host, Transports: r.Transports, PID: r.PID, CPUs: r.CPUs, SingleCopy: r.SingleCopy, Counters: r.Counters}
	rank.Profile = r.Profile
	if r.SingleCopy != "" { // only the rank's own report has that, and a node
		rank.Node = &r.Node
	}
	return rank
}
