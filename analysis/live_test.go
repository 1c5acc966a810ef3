package analysis

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"example.com/osubench/benchmarks/result"
	"example.com/osubench/runtime/topo"
)

// healthyWatch is two ranks of Open MPI, each alone on a CPU for ten seconds.
func healthyWatch() *result.Run {
	launch := result.Launch{WallSeconds: 10, Watch: &result.Watch{Host: "a"}}
	for rank := range 2 {
		cpus := topo.NewCPUSet(rank)
		launch.Ranks = append(launch.Ranks, result.Rank{Rank: rank, Host: "a", CPUs: cpus, Threads: []result.Thread{{CPUs: cpus}}})
		launch.Watch.Scheduling = append(launch.Watch.Scheduling, result.Scheduling{Rank: rank, Seconds: 10, RunSeconds: 9.8, WaitSeconds: 0.2})
	}
	return &result.Run{
		Source:   result.Source{Tool: result.ToolOpenMPI},
		Hosts:    []result.Host{{Name: "a", Allowed: topo.NewCPUSet(0, 1, 2, 3)}},
		Launches: []result.Launch{launch},
	}
}

// expectLive checks the findings, as "id severity" joined by commas, and that the report mentions something.
func expectLive(t *testing.T, want, mention string, runs ...*result.Run) {
	t.Helper()
	report, err := Analyze(runs, Detectors, Options{})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, f := range report.Findings {
		got = append(got, fmt.Sprint(f.ID, " ", f.Severity))
	}
	if text := fmt.Sprint(report.Findings, report.NotChecked); strings.Join(got, ",") != want || !strings.Contains(text, mention) {
		t.Errorf("got %s, want %q with %q", text, want, mention)
	}
}

func TestWatchedJob(t *testing.T) {
	for _, c := range []struct {
		name, want, mention string
		change              func(*result.Watch)
	}{
		{"healthy", "", "", func(*result.Watch) {}},
		{"some noise", "jitter info", "", func(w *result.Watch) { w.Scheduling[0].WaitSeconds = 1.5 }},
		{"neighbour", "jitter warning", "chiefly backup (process 9)", func(w *result.Watch) {
			w.Scheduling[1].WaitSeconds = 5
			w.Neighbours = []result.Neighbour{{Process: result.Process{PID: 8}, CPU: 0}, {Process: result.Process{PID: 9, Name: "backup"}, CPU: 1}}
		}},
		{"a light neighbour", "jitter warning", "chiefly backup", func(w *result.Watch) {
			w.Scheduling[1].WaitSeconds = 1
			w.Neighbours = []result.Neighbour{{Process: result.Process{PID: 9, Name: "backup"}, CPU: 1, Share: 0.12}}
		}},
		{"a busy launcher", "jitter info", "", func(w *result.Watch) {
			w.Scheduling[1].WaitSeconds = 1
			w.Neighbours = []result.Neighbour{{Process: w.Launcher, CPU: 1, Share: 0.12}}
		}},
		{"a short job under a quota", "cpu-throttled warning", "", func(w *result.Watch) {
			w.Throttling = []result.Throttling{{Quota: 1.5, Ranks: []int{0, 1}, Periods: 3, Throttled: 1}}
		}},
		{"steal", "jitter warning", "hypervisor", func(w *result.Watch) { w.Scheduling[0].StealSeconds = 4 }},
		{"quota", "cpu-throttled error", "--cpus 2", func(w *result.Watch) {
			w.Scheduling[0].WaitSeconds = 7
			w.Throttling = []result.Throttling{{Quota: 0.5, Ranks: []int{0, 1}, Periods: 100, Throttled: 99}}
		}},
		{"quota met at start-up", "", "", func(w *result.Watch) { w.Throttling = []result.Throttling{{Quota: 2, Periods: 100, Throttled: 4}} }},
		{"control socket", "", "", func(w *result.Watch) { w.Traffic = []result.Traffic{{Ranks: [2]int{0, 1}, Bytes: 4000, Segments: 40}} }},
		{"tcp", "missing-shm warning", "--mca btl", func(w *result.Watch) {
			w.Traffic = []result.Traffic{{Ranks: [2]int{0, 1}, Bytes: 40000, Segments: 5000}}
		}},
		{"hidden sockets", "", "another user's", func(w *result.Watch) { w.SocketsUnread = "another user's" }},
		{"a container each", "missing-single-copy warning", "2 user namespaces", func(w *result.Watch) { w.UserNamespaces = 2 }},
	} {
		t.Run(c.name, func(t *testing.T) {
			run := healthyWatch()
			c.change(run.Launches[0].Watch)
			expectLive(t, c.want, c.mention, run)
		})
	}
}

func TestJobsCollideOnlyAtTheSameTime(t *testing.T) {
	first, second := healthyWatch(), healthyWatch()
	first.Launches[0].Watch.Scheduling[0].WaitSeconds = 5
	expectLive(t, "duplicate-binding error", "taskset -c 2-3", first, second)
	second.Launches[0].Start = second.Launches[0].Start.Add(time.Minute)
	expectLive(t, "jitter warning", "", first, second)
}

func TestProbedHost(t *testing.T) {
	storm := []result.Noise{{Seconds: 0.5, LostSeconds: 0.2, Interrupt: "24 (eth0)", Interrupts: 40000}}
	for _, c := range []struct {
		name, want, mention string
		quota               float64
		checkup             result.Checkup
	}{
		{"healthy", "", "", 2, result.Checkup{
			DevShm: &result.DevShm{Bytes: 1 << 30, FreeBytes: 1 << 30}, Attach: &result.Attach{}, Noise: []result.Noise{{Seconds: 0.5, LostSeconds: 0.01}},
		}},
		{"container's default", "missing-shm info", "--shm-size", 0, result.Checkup{DevShm: &result.DevShm{Bytes: 64 << 20, FreeBytes: 64 << 20}}},
		{"full", "missing-shm warning", "--shm-size", 0, result.Checkup{DevShm: &result.DevShm{Bytes: 1 << 30}}},
		{"yama", "missing-single-copy warning", "ptrace_scope is 2", 0, result.Checkup{Attach: &result.Attach{Refusal: "not permitted", PtraceScope: 2}}},
		{"interrupts", "jitter warning", "to interrupt 24 (eth0)", 0, result.Checkup{Noise: storm}},
		{"quota", "cpu-throttled warning", "CPUQuota=200%", 0.5, result.Checkup{Noise: storm}},
	} {
		t.Run(c.name, func(t *testing.T) {
			host := result.Host{Name: "a", Allowed: topo.NewCPUSet(0, 1), Quota: c.quota, Checkup: &c.checkup}
			expectLive(t, c.want, c.mention, &result.Run{Hosts: []result.Host{host}})
		})
	}
}
