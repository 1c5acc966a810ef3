package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/osubench/analysis"
	"example.com/osubench/runtime/topo"
)

func skipUnlessRequired(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("OSUBENCH_REQUIRE_CLUSTER") != "" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// isolated runs script with processes, loopback and /dev/shm of its own, so that it meets no other
// job and leaves nothing behind. $CPU0 and $CPU1 are two CPUs. The script prints a report as JSON.
func isolated(t testing.TB, script string) analysis.Report {
	t.Helper()
	allowed, err := topo.Affinity()
	if err != nil || allowed.Len() < 2 {
		t.Skip("needs two CPUs")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	inside := func(script string) *exec.Cmd {
		return exec.CommandContext(ctx, "unshare", "-rnipf", "--mount-proc", "--kill-child", "sh", "-c",
			"PATH=$PATH:/usr/sbin; ip link set lo up && mount -t tmpfs tmpfs /dev/shm || exit\n"+script+"\nexit")
	}
	if out, err := inside("true").CombinedOutput(); err != nil {
		skipUnlessRequired(t, fmt.Sprintf("needs unshare and ip: %v: %s", err, out))
	}
	// Launchers put sockets in TMPDIR, and the test's own folder can be too long a path for one.
	tmp, err := os.MkdirTemp("", "job") //nolint:usetesting
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(tmp) }()
	var stderr bytes.Buffer
	cmd, cpus := inside(script), allowed.List()
	cmd.Dir, cmd.Stderr = tmp, &stderr
	cmd.Env = append(os.Environ(), "TMPDIR="+tmp, fmt.Sprint("CPU0=", cpus[0]), fmt.Sprint("CPU1=", cpus[1]), "SECRET=hunter2")
	out, _ := cmd.Output()
	t.Logf("%s\n%s\n%s", script, &stderr, out)
	var report analysis.Report
	if err := json.Unmarshal(out, &report); err != nil {
		t.Fatalf("standard output is not one report: %v", err)
	}
	if bytes.Contains(out, []byte("hunter2")) {
		t.Error("the report shows the environment")
	}
	return report
}

// expectFaults checks the problems of placement and transport. Other tests may
// be busy on the same CPUs, and what the machine allows is not the job's doing.
func expectFaults(t *testing.T, report analysis.Report, ranks int, want ...string) {
	t.Helper()
	var got []string
	for _, f := range report.Findings[:report.Problems()] {
		if !slices.Contains([]string{"jitter", "cpu-throttled", "missing-single-copy"}, f.ID) {
			got = append(got, f.ID)
		}
	}
	if !slices.Equal(got, want) || report.Read.Ranks != ranks {
		t.Errorf("found %q in %d ranks, want %q in %d", got, report.Read.Ranks, want, ranks)
	}
}

func expectMention(t *testing.T, report analysis.Report, text string) {
	t.Helper()
	if all, _ := json.Marshal(report); !bytes.Contains(all, []byte(text)) {
		t.Errorf("the report does not mention %q", text)
	}
}

func testWatching(t *testing.T, in installation) {
	for _, c := range []struct {
		name, env, job string
		want           []string
	}{
		{"healthy", "", "$LAUNCH $PROGRAM 0.3", nil},
		{"one core", in.unbound, "$LAUNCH taskset -c $CPU0 $PROGRAM 0.3", []string{"duplicate-binding"}},
		{"moved", "", `sh -c "$LAUNCH $PROGRAM 2 | xargs -n 1 taskset -acp $CPU0"`, []string{"duplicate-binding"}},
		{"shm off", in.shmOff, "$LAUNCH $PROGRAM 1.5", []string{"missing-shm"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			report := isolated(t, fmt.Sprintf("LAUNCH=\"%s -np 2\" PROGRAM=%s\n%s %s diagnose --format json -- %s", in.launcher, in.program, in.env, c.env, c.job))
			expectFaults(t, report, 2, c.want...)
			expectMention(t, report, "2 ranks of "+in.tool+" ")
			expectMention(t, report, "exited with status 0")
		})
	}
	t.Run("copies", func(t *testing.T) {
		t.Parallel()
		report := isolated(t, fmt.Sprintf("%s %s -np 2 taskset -c $CPU0 sh -c 'diagnose binding --format json; true'", in.env, in.launcher))
		expectFaults(t, report, 2, "duplicate-binding")
	})
}

func TestPeers(t *testing.T) {
	found := false
	for _, p := range peers {
		t.Run(p.tool, func(t *testing.T) {
			in, err := p.install(t)
			if err != nil {
				t.Skip(err)
			}
			found = true
			testWatching(t, in)
		})
	}
	if !found {
		skipUnlessRequired(t, "no other MPI is installed")
	}
}

func TestOsubench(t *testing.T) {
	in := installOsubench(t)
	testWatching(t, in)

	// Each start leaves a job running, with its ranks' ids in a file.
	start := func(file, wrapper string) string {
		return fmt.Sprintf(": >%[1]s; %[2]s -np 2 %[3]s pingpong 60 >%[1]s &\nuntil [ $(wc -l <%[1]s) = 2 ]; do sleep 0.1; done\n", file, in.launcher, wrapper)
	}
	const look = "diagnose --format json --duration 500ms"
	t.Run("by a rank's id", func(t *testing.T) {
		report := isolated(t, start("a", "taskset -c $CPU0")+look+" --pid $(head -1 a)")
		expectFaults(t, report, 2, "duplicate-binding")
	})
	t.Run("colliding jobs", func(t *testing.T) {
		report := isolated(t, start("a", "")+start("b", "")+look)
		expectFaults(t, report, 4, "duplicate-binding")
		expectMention(t, report, "different jobs")
	})
}

func TestHostWithNoJob(t *testing.T) {
	report := isolated(t, `mount -t tmpfs -o size=1m tmpfs /dev/shm; taskset -c $CPU1 yes >/dev/null &
		taskset -c $CPU0,$CPU1 diagnose --format json`)
	expectFaults(t, report, 0, "missing-shm")
	expectMention(t, report, "No MPI job is running")
	if !slices.Contains(report.Checked, "missing-single-copy") {
		t.Error("cross-memory attach was not tried")
	}
	// Under a quota the probe's losses are put down to that.
	if !slices.ContainsFunc(report.Findings, func(f analysis.Finding) bool {
		return f.ID == "cpu-throttled" || f.ID == "jitter" && strings.Contains(strings.Join(f.Evidence, " "), "yes (process")
	}) {
		t.Error("the busy neighbour was not named")
	}
}

func TestCommandKeepsItsInputSignalsAndStatus(t *testing.T) {
	const rank = `echo 7 | diagnose binding --format json -- sh -c 'read status; PMI_RANK=0 sleep 0.3; `
	for script, want := range map[string]analysis.Exit{
		rank + `exit $status'`:                     {Status: 7},
		rank + `kill -TERM $PPID; exec sleep 100'`: {Status: 143, Signal: "SIGTERM"},
	} {
		if got := isolated(t, script).Live.Exit; *got != want {
			t.Errorf("the command %s, want that it %s", got, &want)
		}
	}
}
