// Package capture runs a job's command and gathers the evidence of that run: what /proc
// shows of its ranks, the tables and log lines that it prints, and osubench's own results.
package capture

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"example.com/osubench/analysis"
	"example.com/osubench/analysis/importer"
	"example.com/osubench/benchmarks/result"
)

// An Outcome is one run of a command.
type Outcome struct {
	// Runs is empty if no rank was seen and no output recognised.
	Runs []*result.Run
	Exit *analysis.Exit
	Wall time.Duration
	// FirstRow is when the first row of a table came on standard output, or zero.
	FirstRow time.Time
}

// A Watcher runs a command to its end, and returns what it saw of it. That the command fails is no error.
type Watcher func(*exec.Cmd) ([]*result.Run, error)

// Run runs cmd under watch. Its output still goes to cmd.Stdout and cmd.Stderr, where they are set.
func Run(cmd *exec.Cmd, watch Watcher) (*Outcome, error) {
	folder, err := os.MkdirTemp("", "diagnose-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	var stdout, stderr transcript
	cmd.Stdout, cmd.Stderr = stdout.beside(cmd.Stdout), stderr.beside(cmd.Stderr)
	cmd.Env = append(cmd.Environ(), result.EnvFolder+"="+folder)
	start := time.Now()
	watched, err := watch(cmd)
	if err != nil {
		return nil, fmt.Errorf("cannot run %s: %w", cmd.Args[0], err)
	}
	outcome := &Outcome{Exit: exitOf(cmd.ProcessState), Wall: time.Since(start)}
	recorded, err := readResults(folder)
	if err != nil {
		return nil, err
	}
	// Output that holds no table is no fault of the command.
	printed, _ := importer.Read("stdout", &stdout.text)
	logged, _ := importer.Read("stderr", &stderr.text)
	outcome.FirstRow = stdout.firstRow(printed)
	outcome.Runs = combine(watched, recorded, slices.Concat(printed, logged))
	return outcome, nil
}

func readResults(folder string) (runs []*result.Run, err error) {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" { // one that was still being written
			continue
		}
		file, err := os.Open(filepath.Join(folder, entry.Name()))
		if err != nil {
			return nil, err
		}
		found, err := importer.Read("osubench's results", file)
		if err := errors.Join(err, file.Close()); err != nil {
			return nil, err
		}
		runs = append(runs, found...)
	}
	return runs, err
}

// maxTranscript bounds what is kept of each of a command's streams. All of it is passed on.
const maxTranscript = 32 << 20

type transcript struct {
	text  bytes.Buffer
	lines int
	// arrivals has an entry for each write that ended a line.
	arrivals []arrival
}

// An arrival is the time by which so many lines were whole.
type arrival struct {
	lines int
	at    time.Time
}

func (t *transcript) Write(p []byte) (int, error) {
	kept := p[:min(len(p), maxTranscript-t.text.Len())]
	t.text.Write(kept)
	if ended := bytes.Count(kept, []byte("\n")); ended > 0 {
		t.lines += ended
		t.arrivals = append(t.arrivals, arrival{t.lines, time.Now()})
	}
	return len(p), nil
}

// firstRow returns when the first row of the tables that were read from t arrived, or zero.
func (t *transcript) firstRow(printed []*result.Run) time.Time {
	for _, run := range printed {
		for _, launch := range run.Launches {
			if len(launch.Series) == 0 || len(launch.Series[0].Points) == 0 {
				continue
			}
			line := launch.Series[0].Points[0].Origin.Line
			if i := slices.IndexFunc(t.arrivals, func(a arrival) bool { return a.lines >= line }); i >= 0 {
				return t.arrivals[i].at
			}
		}
	}
	return time.Time{}
}

func (t *transcript) beside(w io.Writer) io.Writer {
	if w == nil {
		return t
	}
	return io.MultiWriter(w, t)
}

func exitOf(state *os.ProcessState) *analysis.Exit {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return &analysis.Exit{Status: 128 + int(status.Signal()), Signal: unix.SignalName(status.Signal())}
	}
	return &analysis.Exit{Status: state.ExitCode()}
}
