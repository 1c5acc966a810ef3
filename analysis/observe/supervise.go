package observe

import (
	"context"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"example.com/osubench/benchmarks/result"
	"example.com/osubench/runtime/topo"
)

// StopGrace is how long a command has to clean up after SIGTERM, before it is killed.
const StopGrace = 2 * time.Second

// Orders say how to supervise a command. They are carried out on its descendants alone.
type Orders struct {
	// Limit is how long the command may run.
	Limit time.Duration
	// Masks has the CPUs to keep ranks on, by their numbers. Looking for the ranks costs the same without any.
	Masks map[int]topo.CPUSet
	// Variables names what to read of the ranks' environment.
	Variables []string
	// Veto, if set, sees those. If it objects, the command is killed at once.
	Veto func(variables map[string]string) error
}

// A Supervision is how a supervised command went.
type Supervision struct {
	Start time.Time
	// Wall runs until the command ended, or was told to.
	Wall    time.Duration
	Stopped bool
	// Variables has those of [Orders.Variables] that a rank had.
	Variables map[string]string
	// Vetoed is the objection of [Orders.Veto].
	Vetoed error
}

// Supervise is [Host.Command] for a command that runs in a session of its own, under orders.
// It is stopped when ctx ends, and none of its processes outlives the call.
func (h *Host) Supervise(ctx context.Context, cmd *exec.Cmd, orders Orders) ([]*result.Run, Supervision, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: unix.SIGTERM}
	f := newFinder(h, -1)
	f.scan()
	s := Supervision{Variables: map[string]string{}}
	runs, err := h.watchCommand(cmd, func(done <-chan struct{}) {
		f.top, s.Start = cmd.Process.Pid, time.Now()
		ctx, cancel := context.WithTimeout(ctx, orders.Limit)
		defer cancel()
		s.Stopped = !s.steer(ctx, f, orders, done)
		s.Wall = time.Since(s.Start)
		if s.Vetoed == nil {
			f.signal(unix.SIGTERM)
			f.await(0)
		}
		f.await(unix.SIGKILL)
	})
	return runs, s, err
}

// steer carries out the orders, and reports whether the command ended by itself. It looks
// again and again, since libraries and wrappers bind a rank after it has appeared.
func (s *Supervision) steer(ctx context.Context, f *finder, orders Orders, done <-chan struct{}) bool {
	for {
		for _, rank := range f.scan() {
			for _, name := range orders.Variables {
				if value := rank.env[name]; value != "" {
					s.Variables[name] = value
				}
			}
			if rank.descends {
				f.host.pin(rank.PID, orders.Masks[rank.id.rank])
			}
		}
		if orders.Veto != nil {
			if s.Vetoed = orders.Veto(s.Variables); s.Vetoed != nil {
				return false
			}
		}
		select {
		case <-done:
			return true
		case <-ctx.Done():
			return false
		case <-time.After(min(max(time.Since(s.Start)/10, 2*minPause), maxPause)):
		}
	}
}

// pin confines every thread of a process to cpus, if there are any. Whether it worked shows in the watch.
func (h *Host) pin(pid int, cpus topo.CPUSet) {
	threads, _ := h.proc.AllThreads(pid)
	if cpus.IsZero() {
		return
	}
	var mask unix.CPUSet
	for cpu := range cpus.All() {
		mask.Set(cpu)
	}
	for _, thread := range threads {
		_ = unix.SchedSetaffinity(thread.PID, &mask)
	}
}

// signal sends s to the living descendants of the top, and reports whether there were any.
func (f *finder) signal(s syscall.Signal) (found bool) {
	f.scan()
	for pid, p := range f.processes {
		if !p.descends {
			continue
		}
		if _, err := f.host.stat(pid); err == nil && unix.Kill(pid, s) == nil {
			found = true
		}
	}
	return found
}

// await repeats a signal, which may be 0, until the descendants are gone or [StopGrace] has passed.
func (f *finder) await(s syscall.Signal) {
	for end := time.Now().Add(StopGrace); f.signal(s) && time.Now().Before(end); {
		time.Sleep(10 * time.Millisecond)
	}
}
