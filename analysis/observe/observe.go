// Package observe gathers evidence from a live host: it watches the ranks of
// any MPI through /proc, and probes for what a job would meet. It needs no
// privilege for the user's own jobs, and only reads, but for [Host.Supervise].
// See docs/diagnose-live.md.
package observe

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/prometheus/procfs"

	"example.com/osubench/benchmarks/result"
	"example.com/osubench/runtime/topo"
)

// A Host is the machine under observation.
type Host struct {
	name string
	dir  string
	root fs.FS
	proc procfs.FS
	// connections lists the TCP sockets of the observer's network namespace.
	connections func() ([]connection, error)
}

// Open returns the host whose proc/ and sys/ are in dir: "/", or a folder of fixtures.
func Open(dir string) (*Host, error) {
	proc, err := procfs.NewFS(filepath.Join(dir, "proc"))
	if err != nil {
		return nil, err
	}
	name, _ := os.Hostname()
	return &Host{name: name, dir: dir, root: os.DirFS(dir), proc: proc, connections: dumpConnections}, nil
}

// Jobs watches every MPI job on the host for window, and returns a run for each.
func (h *Host) Jobs(window time.Duration) []*result.Run {
	w := h.newWatcher(newFinder(h, everyProcess))
	w.attach(window)
	return w.runs()
}

// Job watches for window the job that pid is a rank of, or the jobs that it started.
func (h *Host) Job(pid int, window time.Duration) ([]*result.Run, error) {
	if _, err := h.stat(pid); err != nil {
		return nil, fmt.Errorf("no process %d on this host; give the id of a running launcher or rank", pid)
	}
	w := h.newWatcher(newFinder(h, h.launcherOf(pid)))
	w.attach(window)
	runs := w.runs()
	if len(runs) == 0 {
		return nil, fmt.Errorf("process %d is no MPI rank and has started none on this host; run this on a host where the ranks are", pid)
	}
	return runs, nil
}

func (h *Host) stat(pid int) (procfs.ProcStat, error) {
	proc, err := h.proc.Proc(pid)
	if err != nil {
		return procfs.ProcStat{}, err
	}
	stat, err := proc.Stat()
	if err == nil && stat.State == "Z" {
		err = errors.New("the process has ended")
	}
	return stat, err
}

// namespace identifies a namespace of a process, or returns "" if it is hidden.
func (h *Host) namespace(process, kind string) string {
	name, _ := os.Readlink(filepath.Join(h.dir, "proc", process, "ns", kind))
	return name
}

func (h *Host) cgroup(pid int) topo.Cgroup { return topo.ReadCgroup(h.root, strconv.Itoa(pid)) }

// describe returns the host cut to allowed, or whole if that is zero.
func (h *Host) describe(allowed topo.CPUSet) result.Host {
	machine, err := topo.ReadSysfs(h.root)
	if err == nil && !allowed.IsZero() {
		machine, err = machine.Restrict(allowed)
	}
	if err != nil {
		return result.Host{Name: h.name, Allowed: allowed}
	}
	return result.NewHost(h.name, machine)
}

// stolen returns the seconds that the hypervisor has withheld from each online CPU.
func (h *Host) stolen() map[int]float64 {
	stat, _ := h.proc.Stat()
	seconds := map[int]float64{}
	for cpu, times := range stat.CPU {
		seconds[int(cpu)] = times.Steal
	}
	return seconds
}
