package observe

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"

	"example.com/osubench/benchmarks/result"
	"example.com/osubench/runtime/topo"
)

// A thread is busy if it wants a CPU for busyShare of the time. That is above a half,
// so two busy threads did overlap, and were not handing one piece of work back and forth.
// It must also run for peerShare of what the busiest does, since on a crowded CPU a helper waits long to do little.
const (
	busyShare = 0.6
	peerShare = 0.25
)

type counters struct {
	run, wait          time.Duration
	forced, migrations int
}

type thread struct {
	id         int
	name       string
	base, last counters
	// settled is the latest mask seen twice running. Libraries that explore the
	// machine bind to each CPU for a moment, which is no placement.
	latest, settled topo.CPUSet
}

func (t *thread) ran() time.Duration    { return t.last.run - t.base.run }
func (t *thread) waited() time.Duration { return t.last.wait - t.base.wait }

func (t *thread) mask() topo.CPUSet {
	if t.settled.IsZero() {
		return t.latest
	}
	return t.settled
}

// A mappedFile identifies the object behind a shared mapping.
type mappedFile struct{ device, inode uint64 }

// A task is the history of one process that has a rank's identity.
type task struct {
	*process
	first, last time.Time
	threads     map[int]*thread
	cgroup      topo.Cgroup
	// userNamespace and netNamespace are empty if hidden.
	userNamespace, netNamespace string
	files                       []string
	shared                      map[mappedFile]int64
	nextMaps                    time.Duration
	memory                      growthLog
}

func (t *task) age() time.Duration { return t.last.Sub(t.first) }

func (t *task) sample(h *Host, now time.Time) {
	threads, err := h.proc.AllThreads(t.PID)
	if err != nil {
		return
	}
	starting := t.threads == nil
	if starting {
		t.first, t.threads, t.shared = now, map[int]*thread{}, map[mappedFile]int64{}
	}
	t.last = now
	for _, proc := range threads {
		t.sampleThread(h, proc, starting)
	}
	// These are costly to read, and settle while the MPI starts.
	if t.age() >= t.nextMaps {
		t.nextMaps = 8*t.age() + 100*time.Millisecond
		t.sampleSurroundings(h)
	}
}

func (t *task) sampleThread(h *Host, proc procfs.Proc, starting bool) {
	th := t.threads[proc.PID]
	// A kernel without scheduler statistics still shows masks.
	stat, err := proc.Schedstat()
	now := counters{run: time.Duration(stat.RunningNanoseconds), wait: time.Duration(stat.WaitingNanoseconds)}
	if th != nil && (now.run < th.last.run || err == nil && now.run == th.last.run && proc.PID != t.PID) {
		return
	}
	status, err := proc.NewStatus()
	if err != nil || len(status.CpusAllowedList) == 0 {
		return
	}
	if proc.PID == t.PID {
		t.memory.sample(t.last, int64(status.RssAnon))
	}
	now.forced, now.migrations = int(status.NonVoluntaryCtxtSwitches), h.migrations(t.PID, proc.PID)
	if th == nil {
		th = &thread{id: proc.PID}
		if t.threads[proc.PID] = th; starting {
			th.base = now
		}
	}
	cpus := make([]int, len(status.CpusAllowedList))
	for i, cpu := range status.CpusAllowedList {
		cpus[i] = int(cpu)
	}
	mask := topo.NewCPUSet(cpus...)
	if mask.Equal(th.latest) {
		th.settled = mask
	}
	th.name, th.last, th.latest = status.Name, now, mask
}

// migrations returns 0 on kernels that do not count them.
func (h *Host) migrations(pid, tid int) int {
	text, _ := fs.ReadFile(h.root, fmt.Sprintf("proc/%d/task/%d/sched", pid, tid))
	_, rest, _ := strings.Cut(string(text), "se.nr_migrations")
	var count int
	_, _ = fmt.Sscanf(rest, " : %d", &count)
	return count
}

func (t *task) sampleSurroundings(h *Host) {
	mappings, err := t.ProcMaps()
	if t.age() > 0 && len(mappings) == 0 {
		return // what an ending process shows is not what it had
	}
	pid := strconv.Itoa(t.PID)
	t.cgroup, t.userNamespace, t.netNamespace = h.cgroup(t.PID), h.namespace(pid, "user"), h.namespace(pid, "net")
	if err != nil {
		return
	}
	shared := map[mappedFile]int64{}
	for _, m := range mappings {
		switch {
		case m.Perms.Shared && m.Perms.Write:
			shared[mappedFile{m.Dev, m.Inode}] += int64(m.EndAddr - m.StartAddr)
		case m.Perms.Execute && strings.Contains(m.Pathname, "/libmpi"):
			t.files = append(t.files, m.Pathname)
		}
	}
	// What a rank unmaps as it finishes still counts.
	maps.Copy(t.shared, shared)
}

// hasMoved reports whether the busiest thread has a mask that is not yet confirmed.
func (t *task) hasMoved() bool {
	top := t.busiest()
	return !top.latest.Equal(top.mask())
}

// busiest returns the thread that ran most, and the main thread if none ran.
func (t *task) busiest() *thread {
	return slices.MaxFunc(slices.Collect(maps.Values(t.threads)), func(a, b *thread) int {
		return cmp.Or(cmp.Compare(a.ran(), b.ran()), cmp.Compare(b.id, a.id))
	})
}

// busyThreads always includes the busiest, so that an idle rank has a mask too.
func (t *task) busyThreads() []*thread {
	top := t.busiest()
	var busy []*thread
	for _, id := range slices.Sorted(maps.Keys(t.threads)) {
		th := t.threads[id]
		eager := (th.ran() + th.waited()).Seconds() > busyShare*t.age().Seconds()
		if th == top || eager && th.ran().Seconds() >= peerShare*top.ran().Seconds() {
			busy = append(busy, th)
		}
	}
	return busy
}

// summarize describes t as the given rank. stealRate is the share of each CPU's time that was stolen.
func (t *task) summarize(number int, host string, stealRate map[int]float64) (result.Rank, result.Scheduling) {
	rank := result.Rank{Rank: number, Host: host, PID: t.PID, Origin: result.Origin{File: "/proc/" + strconv.Itoa(t.PID)}}
	s := result.Scheduling{Rank: number, Seconds: t.age().Seconds()}
	busy := t.busyThreads()
	for _, th := range busy {
		rank.CPUs = rank.CPUs.Union(th.mask())
		rank.Threads = append(rank.Threads, result.Thread{ID: th.id, Name: th.name, CPUs: th.mask()})
		s.RunSeconds += th.ran().Seconds() / float64(len(busy))
		s.WaitSeconds += th.waited().Seconds() / float64(len(busy))
		s.ForcedSwitches += th.last.forced - th.base.forced
		s.Migrations += max(th.last.migrations-th.base.migrations, 0)
	}
	for cpu := range rank.CPUs.All() {
		s.StealSeconds += stealRate[cpu] * s.Seconds / float64(rank.CPUs.Len())
	}
	return rank, s
}
