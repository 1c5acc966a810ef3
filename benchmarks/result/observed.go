package result

import "example.com/osubench/runtime/topo"

// A Watch is what the kernel showed of a launch's ranks on one host as they ran.
type Watch struct {
	Host string `json:"host"`
	// Launcher is the process that started the ranks.
	Launcher Process `json:"launcher"`
	// WorldSize counts the ranks on all hosts, if the launcher tells them.
	WorldSize  int          `json:"world_size,omitempty"`
	Scheduling []Scheduling `json:"scheduling,omitempty"`
	Throttling []Throttling `json:"throttling,omitempty"`
	// Neighbours are the other processes that ran on the ranks' CPUs, busiest first.
	// They are looked for only once a rank has had to wait.
	Neighbours []Neighbour `json:"neighbours,omitempty"`
	// Traffic lists the pairs of ranks with a TCP connection. It means nothing if SocketsUnread gives a reason.
	Traffic       []Traffic `json:"traffic,omitempty"`
	SocketsUnread string    `json:"sockets_unread,omitempty"`
	// Backlogs lists the connections between ranks that stayed full, the longest first.
	Backlogs []Backlog `json:"backlogs,omitempty"`
	// Growth has, for each rank whose private memory kept growing, the stretch in which it grew most.
	Growth []Growth `json:"growth,omitempty"`
	// SharedBytes is the size of the writable mappings that two or more ranks have in common.
	SharedBytes int64 `json:"shared_bytes,omitempty"`
	// UserNamespaces counts the user namespaces that the ranks are in.
	UserNamespaces int `json:"user_namespaces,omitempty"`
	// Foreign means that the ranks are another user's. Their environment, mappings and
	// sockets are then unread, and they are numbered in the order of their process ids.
	Foreign bool `json:"foreign,omitempty"`
}

// A Process names a process of a host.
type Process struct {
	PID  int    `json:"pid"`
	Name string `json:"name,omitempty"`
}

// Scheduling is how a rank fared over Seconds. Times are means over its busy threads, and counts are sums.
type Scheduling struct {
	Rank       int     `json:"rank"`
	Seconds    float64 `json:"seconds"`
	RunSeconds float64 `json:"run_seconds"`
	// WaitSeconds were spent ready to run but without a CPU.
	WaitSeconds float64 `json:"wait_seconds"`
	// StealSeconds is what the hypervisor withheld from the average CPU of the rank's mask.
	StealSeconds   float64 `json:"steal_seconds,omitempty"`
	ForcedSwitches int     `json:"forced_switches"`
	Migrations     int     `json:"migrations"`
}

// Throttling is the effect of one cgroup's CPU quota.
type Throttling struct {
	// File sets the quota, which is in CPUs.
	File  string  `json:"file"`
	Quota float64 `json:"quota"`
	Ranks []int   `json:"ranks"`
	// Throttled counts those of the Periods in which the quota ran out.
	Periods   int `json:"periods"`
	Throttled int `json:"throttled"`
}

// A Neighbour is a process that used Share of a CPU's time, and was last seen on CPU.
type Neighbour struct {
	Process
	CPU   int     `json:"cpu"`
	Share float64 `json:"share"`
}

// Traffic is the data that two ranks of a host exchanged over TCP, in both directions.
type Traffic struct {
	Ranks    [2]int `json:"ranks"`
	Bytes    int64  `json:"bytes"`
	Segments int64  `json:"segments"`
}

// A Backlog is a stretch of Seconds in which every sample found data queued at both ends of a connection.
type Backlog struct {
	From    int     `json:"from"`
	To      int     `json:"to"`
	Seconds float64 `json:"seconds"`
	// StalledSeconds is how long the sender had data and the receiver no room, by the kernel's count.
	StalledSeconds float64 `json:"stalled_seconds"`
	// KernelSeconds is the receiver's CPU time in the kernel, where sockets are read.
	KernelSeconds float64 `json:"kernel_seconds"`
	// DrainedBytes were read during the stretch. UnsentBytes and UnreadBytes are the queues at its end.
	DrainedBytes int64 `json:"drained_bytes"`
	UnsentBytes  int64 `json:"unsent_bytes"`
	UnreadBytes  int64 `json:"unread_bytes"`
}

// Growth is a stretch of Seconds in which a rank's private memory rose in each of so many Steps.
type Growth struct {
	Rank    int     `json:"rank"`
	Seconds float64 `json:"seconds"`
	Steps   int     `json:"steps"`
	Bytes   int64   `json:"bytes"`
	// Ongoing means that it lasted to the final sample.
	Ongoing bool `json:"ongoing,omitempty"`
}

// A Checkup is what probes found on a host. A probe that was not run leaves its field out.
type Checkup struct {
	// QuotaFile sets [Host.Quota].
	QuotaFile string  `json:"quota_file,omitempty"`
	DevShm    *DevShm `json:"dev_shm,omitempty"`
	Attach    *Attach `json:"attach,omitempty"`
	Noise     []Noise `json:"noise,omitempty"`
}

// DevShm is the room in /dev/shm.
type DevShm struct {
	Bytes     int64 `json:"bytes"`
	FreeBytes int64 `json:"free_bytes"`
	// Unusable says why no file can be made there.
	Unusable string `json:"unusable,omitempty"`
}

// Attach is the outcome of one process reading its sibling's memory.
type Attach struct {
	// Refusal is the kernel's error, or empty if the read worked.
	Refusal string `json:"refusal,omitempty"`
	// PtraceScope is Yama's kernel.yama.ptrace_scope, or 0 without Yama.
	PtraceScope int `json:"ptrace_scope,omitempty"`
}

// Noise is what a thread that spun on one CPU for Seconds lost to interruptions.
type Noise struct {
	CPU            int     `json:"cpu"`
	Seconds        float64 `json:"seconds"`
	LostSeconds    float64 `json:"lost_seconds"`
	LongestSeconds float64 `json:"longest_seconds"`
	StealSeconds   float64 `json:"steal_seconds,omitempty"`
	// Neighbours ran on the CPU meanwhile, busiest first.
	Neighbours []Neighbour `json:"neighbours,omitempty"`
	// Interrupt is the device that interrupted the CPU most, which it did Interrupts times.
	Interrupt  string `json:"interrupt,omitempty"`
	Interrupts int    `json:"interrupts,omitempty"`
}

// NewHost describes the CPUs of a machine.
func NewHost(name string, machine *topo.Topology) Host {
	return Host{
		Name: name, Allowed: machine.CPUs(),
		Cores: machine.Units(topo.Core), Packages: machine.Units(topo.Socket), NUMANodes: machine.Units(topo.NUMA),
	}
}
