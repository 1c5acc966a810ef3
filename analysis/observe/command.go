package observe

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"example.com/osubench/benchmarks/result"
)

// Command starts cmd, watches the ranks that it starts on this host until it
// ends, and returns a run for each job. Signals sent to this process meanwhile
// go to cmd. That cmd fails is no error: its ProcessState says how it ended.
func (h *Host) Command(cmd *exec.Cmd) ([]*result.Run, error) {
	signals := make(chan os.Signal, 8)
	for _, s := range []os.Signal{unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGHUP, unix.SIGUSR1, unix.SIGUSR2} {
		// Catching an ignored signal would undo nohup for cmd.
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	defer signal.Stop(signals)
	return h.watchCommand(cmd, func(done <-chan struct{}) { forward(signals, cmd.Process, done) })
}

// watchCommand calls attend once cmd has started, and closes done once it has ended. It waits for both.
func (h *Host) watchCommand(cmd *exec.Cmd, attend func(done <-chan struct{})) ([]*result.Run, error) {
	// The processes that are older than cmd are learnt now, when that costs it nothing.
	finder := newFinder(h, -1)
	finder.scan()
	w := h.newWatcher(finder)
	cmd.WaitDelay = outputGrace
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	finder.top = cmd.Process.Pid

	var err error
	done := make(chan struct{})
	go func() { err = cmd.Wait(); close(done) }()
	var attendant sync.WaitGroup
	attendant.Go(func() { attend(done) })
	w.follow(done)
	attendant.Wait()
	if err := unlessItRan(err); err != nil {
		return nil, err
	}
	return w.runs(), nil
}

// Unwatched runs cmd as [Host.Command] does, but takes no CPU time from it, passes on no signal and sees nothing.
func Unwatched(cmd *exec.Cmd) ([]*result.Run, error) {
	cmd.WaitDelay = outputGrace
	return nil, unlessItRan(cmd.Run())
}

// outputGrace is for a daemon that a command leaves holding its output.
const outputGrace = time.Second

// unlessItRan drops an error that only says how a command ended.
func unlessItRan(err error) error {
	if _, failed := errors.AsType[*exec.ExitError](err); failed || errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	return err
}

func forward(signals <-chan os.Signal, to *os.Process, done <-chan struct{}) {
	for {
		select {
		case <-done:
			return
		case s := <-signals:
			// A terminal signals the whole group, and launchers take a second interrupt as an order to skip cleaning up.
			if typed := (s == unix.SIGINT || s == unix.SIGQUIT) && inForeground(); !typed {
				_ = to.Signal(s)
			}
		}
	}
}

func inForeground() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer func() { _ = terminal.Close() }()
	group, err := unix.IoctlGetUint32(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && int(group) == syscall.Getpgrp()
}
