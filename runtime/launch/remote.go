package launch

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// leaveTime is how long an agent gets to clean up and exit, and then its starter to act on SIGTERM.
const leaveTime = 3 * time.Second

// A remote is the ssh or srun process that leads to an agent.
type remote struct {
	cmd           *exec.Cmd
	stdin, stdout *os.File // our ends
	lines         *bufio.Reader
	stderr        tail
	exited        chan struct{}
	loggedIn      bool
	link          *link[notice, order]
}

// dial starts an agent. Its notices, and last of all its loss, go to receive.
func dial(ctx context.Context, cmd *exec.Cmd, cargo *cargo, receive func(notice)) (*remote, error) {
	r, err := startRemote(cmd)
	if err != nil {
		return nil, err
	}
	keep := context.AfterFunc(ctx, r.hangUp)
	err = r.boot(cargo)
	if keep(); err != nil {
		err = r.explain(err)
		r.close()
		return nil, err
	}
	r.stderr.forget() // the login's noise
	r.link = newLink[notice, order](r.lines, r.stdin)
	go func() { receive(notice{lost: r.explain(r.link.serve(context.Background(), receive))}) }()
	return r, nil
}

func startRemote(cmd *exec.Cmd) (*remote, error) {
	r := &remote{cmd: cmd, exited: make(chan struct{})}
	theirStdin, stdin, errIn := os.Pipe()
	stdout, theirStdout, errOut := os.Pipe()
	r.stdin, r.stdout, r.lines = stdin, stdout, bufio.NewReader(stdout)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirStdin, theirStdout, &r.stderr
	// In a session of its own it cannot prompt, and the terminal's signals are the launcher's alone.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = 100 * time.Millisecond // a shared ssh connection can keep standard error open
	err := cmp.Or(errIn, errOut)
	if err == nil {
		err = cmd.Start()
	}
	_, _ = theirStdin.Close(), theirStdout.Close()
	if err != nil {
		r.hangUp()
		return nil, err
	}
	go func() {
		_ = cmd.Wait()
		close(r.exited)
	}()
	return r, nil
}

// explain turns the error that ended a connection into its cause.
func (r *remote) explain(err error) error {
	if _, refused := errors.AsType[refusal](err); refused || errors.Is(err, os.ErrClosed) {
		return err
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = fmt.Errorf("no answer within %v", bootPatience)
	} else if !errors.Is(err, errSilent) {
		select {
		case <-r.exited:
			err = fmt.Errorf("the connection ended (%v)", r.cmd.ProcessState)
		case <-time.After(time.Second):
			err = fmt.Errorf("the connection broke (%w)", err)
		}
	}
	if said := r.stderr.lastLines(); said != "" {
		return fmt.Errorf("%w: %s", err, said)
	}
	if !r.loggedIn {
		return fmt.Errorf("%w, and the login ran nothing; check that the account can run a command there", err)
	}
	return err
}

// hangUp ends the input of the agent, or of the script before it, which then cleans up and exits.
func (r *remote) hangUp() { _, _ = r.stdin.Close(), r.stdout.Close() }

func (r *remote) close() {
	_ = r.stdin.Close()
	defer r.hangUp()
	patience := leaveTime
	if !r.loggedIn {
		patience = 0 // there is nothing on the host to clean up
	}
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		select {
		case <-r.exited:
			return
		case <-time.After(patience):
			_ = syscall.Kill(-r.cmd.Process.Pid, signal)
			patience = leaveTime
		}
	}
}
