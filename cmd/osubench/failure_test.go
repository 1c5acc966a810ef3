package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestFailureNamesRankHostAndCause(t *testing.T) {
	host, err := os.Hostname()
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		fault, cause string
		code         int
	}{
		{"kill", "was killed by SIGKILL", 137},
		{"kill before", "was killed by SIGKILL", 137},
		// The launcher does not wait long for the panic's line, so it may only be forwarded.
		{"panic", "exited with status 2(: panic: out of cheese)?", 2},
		{"panic before", "exited with status 2(: panic: out of cheese)?", 2},
		{"error", "failed( with the error above|: out of cheese)", 1},
		{"error before", "exited with status 1", 1},
		{"exit0", "exited early, with status 0", 1},
		{"exit0 before", "exited early, with status 0", 1},
		{"exit3", "exited with status 3", 3},
		{"exit3 before", "exited with status 3", 3},
	} {
		t.Run(c.fault, func(t *testing.T) {
			o := attempt(t, "osubench run -np 3 program "+c.fault)
			if o.code != c.code {
				t.Errorf("exit status %d, want %d", o.code, c.code)
			}
			expectMatch(t, o.stderr, "(?m)^osubench: rank 1 on "+regexp.QuoteMeta(host)+" "+c.cause)
			if c.fault == "error" && strings.Count(o.stderr, "out of cheese") != 1 {
				t.Errorf("the error should show once:\n%s", o.stderr)
			}
			if strings.HasPrefix(c.fault, "panic") {
				expectMatch(t, o.stderr, "panic: out of cheese")
			}
		})
	}
}

func TestDeadlockSaysWhoWaitsForWhom(t *testing.T) {
	t.Parallel()
	o := attempt(t, "osubench run -np 3 program deadlock")
	if o.code != 1 {
		t.Errorf("exit status %d, want 1", o.code)
	}
	expectMatch(t, o.stderr, "deadlock")
	for rank := range 3 {
		expectMatch(t, o.stderr, fmt.Sprintf(`rank %d waits in Recv \(peer %d, tag %d\)`, rank, (rank+1)%3, 70+rank))
	}
}

// start returns a running command's standard output.
func start(t *testing.T, cmd *exec.Cmd) *bufio.Reader {
	t.Helper()
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	return bufio.NewReader(stdout)
}

func readPIDs(t *testing.T, r io.Reader, ranks int) []int {
	t.Helper()
	pids := make([]int, ranks)
	for i := range pids {
		if _, err := fmt.Fscan(r, &pids[i]); err != nil {
			t.Fatal(err)
		}
	}
	return pids
}

// awaitState waits until each process is in one of some states of proc(5). One that is gone is in X.
func awaitState(t *testing.T, states string, pids ...int) {
	t.Helper()
	deadline := time.Now().Add(patience / 2)
	for _, pid := range pids {
		for ; ; time.Sleep(5 * time.Millisecond) {
			state := "X"
			if stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)); err == nil {
				state = string(stat[strings.LastIndexByte(string(stat), ')')+2])
			}
			if strings.Contains(states, state) {
				break
			}
			if time.Now().After(deadline) {
				t.Fatalf("process %d is in state %s, want one of %s", pid, state, states)
			}
		}
	}
}

func send(t *testing.T, cmd *exec.Cmd, signal syscall.Signal) {
	t.Helper()
	if err := cmd.Process.Signal(signal); err != nil {
		t.Fatal(err)
	}
}

func TestEndingTheLauncherLeavesNothing(t *testing.T) {
	for name, rankCommand := range map[string][]string{
		"plain":   {"program", "linger"},
		"wrapped": {"sh", "-c", "program linger; true"},
		"deaf":    {"sh", "-c", "trap '' INT TERM; echo $$; exec sleep 240"},
	} {
		for signal, code := range map[syscall.Signal]int{syscall.SIGKILL: -1, syscall.SIGINT: 130, syscall.SIGTERM: 143} {
			t.Run(name+"/"+signal.String(), func(t *testing.T) {
				// The launcher would keep ignoring SIGINT if the tests were started in the background.
				cmd := command(t, append([]string{"env", "--default-signal=INT", "osubench", "run", "-np", "3"}, rankCommand...)...)
				cmd.Dir = t.TempDir()
				cmd.Env = append(os.Environ(), "TMPDIR="+cmd.Dir)
				pids := readPIDs(t, start(t, cmd), 3)
				for _, pid := range pids {
					if maps, err := os.ReadFile(fmt.Sprintf("/proc/%d/maps", pid)); err != nil || strings.Contains(string(maps), "/dev/shm") {
						t.Errorf("a rank maps a file that would outlive it, or is gone: %v\n%s", err, maps)
					}
				}
				send(t, cmd, signal)
				if err := cmd.Wait(); cmd.ProcessState.ExitCode() != code {
					t.Errorf("ended with %v, want status %d", err, code)
				}
				awaitState(t, "ZX", pids...)
				if left, err := os.ReadDir(cmd.Dir); err != nil || len(left) > 0 {
					t.Errorf("left behind: %v, %v", left, err)
				}
			})
		}
	}
}

func TestSuspendingTheLauncherSuspendsTheRanks(t *testing.T) {
	cmd := command(t, "env", "--default-signal=TSTP", "osubench", "run", "program", "linger")
	pids := append(readPIDs(t, start(t, cmd), 2), cmd.Process.Pid)
	send(t, cmd, syscall.SIGTSTP)
	awaitState(t, "T", pids...)
	send(t, cmd, syscall.SIGCONT)
	awaitState(t, "RS", pids...)
	send(t, cmd, syscall.SIGTERM)
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 143 {
		t.Errorf("ended with %v, want status 143", err)
	}
}

func TestStuckReaderDoesNotKeepTheLauncherAlive(t *testing.T) {
	t.Parallel()
	// The rank's line is longer than the launcher's own pipe holds, and nobody reads the rest.
	cmd := command(t, "osubench", "run", "-np", "2", "sh", "-c", "printf '%01000000d\n' 0")
	if _, err := start(t, cmd).ReadByte(); err != nil {
		t.Fatal(err)
	}
	send(t, cmd, syscall.SIGTERM)
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 143 {
		t.Errorf("ended with %v, want status 143", err)
	}
}

func TestOutputArrivesInWholeLines(t *testing.T) {
	for name, pause := range map[string]time.Duration{"quick reader": 0, "slow reader": 1500 * time.Millisecond} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const ranks = 4
			cmd := command(t, "osubench", "run", "-np", fmt.Sprint(ranks), "program", "chatter")
			stdout := start(t, cmd)
			var seen [ranks]int
			for i := range ranks * chatterLines {
				// The second pause outlasts the ranks, whose last lines are then still in the launcher.
				if i == 0 || i == ranks*chatterLines-3 {
					time.Sleep(pause)
				}
				line, err := stdout.ReadString('\n')
				if err != nil {
					t.Fatalf("after %d lines: %v", i, err)
				}
				rank := int(line[0] - '0')
				if rank >= ranks || line != chatterLine(rank, seen[rank]) {
					t.Fatalf("line %d is torn or out of order: %.80q", i, line)
				}
				seen[rank]++
			}
			rest, _ := io.ReadAll(stdout)
			if err := cmd.Wait(); err != nil || len(rest) > 0 {
				t.Errorf("ended with %v and %d more bytes", err, len(rest))
			}
		})
	}
}

func TestTinyDevShm(t *testing.T) {
	inNamespace := func(script string) ([]byte, error) {
		return command(t, "unshare", "-Urm", "sh", "-c", "mount -t tmpfs -o size=1m tiny /dev/shm && "+script).CombinedOutput()
	}
	if out, err := inNamespace("true"); err != nil {
		t.Skipf("cannot mount a small /dev/shm in a user namespace: %v: %s", err, out)
	}
	out, err := inNamespace("osubench allgather -np 4 -m 4194304:4194304 -i 2 -x 0 -c -u 0 --buffers shared && ls -A /dev/shm")
	if err != nil {
		t.Error(err)
	}
	expectMatch(t, string(out), `\n4194304 .* Pass\n\z`)
}
