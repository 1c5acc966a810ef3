// Package launch starts the ranks of a job, bound to their CPUs, forwards their
// output, and ends them all if one fails, a host is lost or the launcher dies.
//
// Each host has an agent, which starts and watches its ranks. The launcher
// serves PMI for all of them, prints their output and decides when the job ends.
// [Job.Run] uses this host alone, and [Connect] any hosts.
package launch

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"example.com/osubench/runtime/internal/shm"
	"example.com/osubench/runtime/timeline"
	"example.com/osubench/runtime/topo"
)

// MaxRanks is the most ranks that one host takes.
const MaxRanks = shm.MaxRanks

// A Reporting says what the ranks of a program on our runtime tell the launcher as they end.
type Reporting string

// The levels. The zero value asks for nothing.
const (
	Counters Reporting = "counters"
	Trace    Reporting = "trace" // and counters
)

// A Job is a program to be run once for each rank.
type Job struct {
	// Command is the program, which is looked up in PATH, and its arguments.
	// A [Cluster] has its program already, and takes Command[0] only as its name.
	Command []string
	// Env adds K=V settings to the environment of each host's agent, which here is this process.
	Env []string
	// CPUs has the affinity of each rank. A [Cluster] chooses them itself.
	CPUs []topo.CPUSet
	// Stdin, if not nil, goes to rank 0.
	Stdin *os.File
	// Stdout and Stderr get the ranks' output in whole lines, one write at a time.
	Stdout, Stderr io.Writer
	Reporting      Reporting
	// OnStart, if set, is told of each host's ranks in turn, before any output is forwarded.
	OnStart func(*Host, []Process)
	// Signals, if not nil, is from [CatchSignals].
	Signals <-chan os.Signal
	// TermGrace, if set, is how long the ranks get after a SIGTERM among Signals. Another signal cuts it short.
	TermGrace time.Duration
}

// A Failure is the first thing that went wrong in a job that had started.
type Failure struct {
	// Message names the host, the cause, and the rank if one is to blame.
	Message string
	// ExitCode is what the launcher should exit with. It is never 0.
	ExitCode int
	// printed is the end of Message, if that is an error which the rank has printed itself.
	printed string
}

func (f *Failure) Error() string { return f.Message }

// Brief returns the text of an error from a launch for one who has just read the
// job's standard error: it points to what the failed rank printed, and does not repeat it.
func Brief(err error) string {
	f, ok := errors.AsType[*Failure](err)
	if !ok || f.printed == "" {
		return err.Error()
	}
	return strings.Replace(err.Error(), f.Message, strings.TrimSuffix(f.Message, ": "+f.printed)+" with the error above", 1)
}

// An Outcome is what is known of a launch, however it ended.
type Outcome struct {
	// Reports has one for each rank that started, with no more than its host, pid and affinity unless it sent one.
	Reports []timeline.Report
	// States has one for each host that lasted, if the [Plan] asked to describe them.
	States []State
}

// Run starts the job on this host, and returns [Outcome.Reports] when all its processes have ended.
func (j *Job) Run() ([]timeline.Report, error) {
	if len(j.Command) == 0 || len(j.CPUs) == 0 || len(j.CPUs) > MaxRanks {
		return nil, fmt.Errorf("a job needs a command and 1 to %d ranks", MaxRanks)
	}
	path, err := lookPath(j.Command[0])
	if err != nil {
		return nil, err
	}
	c := newCluster(Deal(nil, len(j.CPUs), 0))
	h := c.Hosts[0]
	h.startInProcess()
	h.local.path, h.local.claim, h.Machine.Name = path, &topo.Claim{CPUs: j.CPUs}, h.Name
	outcome, err := c.Run(j)
	return outcome.Reports, err
}
