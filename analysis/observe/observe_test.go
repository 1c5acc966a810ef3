package observe

import (
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/osubench/benchmarks/result"
)

// A fixture is a host made of files.
type fixture struct {
	t *testing.T
	*Host
}

func newFixture(t *testing.T) fixture {
	f := fixture{t, &Host{dir: t.TempDir()}}
	f.process(1, 0, "init", "")
	host, err := Open(f.dir)
	if err != nil {
		t.Fatal(err)
	}
	host.connections = func() ([]connection, error) { return nil, nil }
	return fixture{t, host}
}

func (f fixture) write(text, format string, ids ...any) string {
	path := filepath.Join(f.dir, fmt.Sprintf(format, ids...))
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		f.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		f.t.Fatal(err)
	}
	return path
}

func (f fixture) process(pid, parent int, name, env string) {
	f.write(fmt.Sprintf("%d (%s) R %d%s\n", pid, name, parent, strings.Repeat(" 0", 48)), "proc/%d/stat", pid)
	f.write(name+"\n", "proc/%d/comm", pid)
	f.write(strings.ReplaceAll("HOME=/home "+env+" ", " ", "\x00"), "proc/%d/environ", pid)
	f.thread(pid, pid, "0-3", 0, 0)
}

func (f fixture) thread(pid, tid int, cpus string, run, wait time.Duration) {
	f.write("Name:\tapp\nCpus_allowed_list:\t"+cpus+"\n", "proc/%d/task/%d/status", pid, tid)
	f.write(fmt.Sprintf("%d %d 1\n", run, wait), "proc/%d/task/%d/schedstat", pid, tid)
}

func (f fixture) socket(pid int, inode uint64) {
	dir := filepath.Dir(f.write("", "proc/%d/fd/0", pid))
	if err := os.Symlink(fmt.Sprintf("socket:[%d]", inode), fmt.Sprint(dir, "/", inode)); err != nil {
		f.t.Fatal(err)
	}
}

// watch samples at the start and after each step.
func (f fixture) watch(top int, steps ...func()) []*result.Run {
	w := f.newWatcher(newFinder(f.Host, top))
	w.sample()
	for _, step := range steps {
		step()
		w.sample()
	}
	for _, t := range w.tasks {
		t.first = t.last.Add(-time.Second)
	}
	return w.runs()
}

func describe(runs []*result.Run) (jobs []string) {
	for _, run := range runs {
		for _, launch := range run.Launches {
			job := run.Source.Tool
			for _, rank := range launch.Ranks {
				job += fmt.Sprintf(" %d=%d", rank.Rank, rank.PID)
			}
			jobs = append(jobs, job)
		}
	}
	return jobs
}

func expect[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestRanksAreToldFromProxiesAndWrappers(t *testing.T) {
	f := newFixture(t)
	const step = "SLURM_STEP_ID=0 SLURM_PROCID=0"
	f.process(10, 1, "slurmstepd", "")
	f.process(11, 10, "bash", step)
	f.process(12, 11, "hydra_pmi_proxy", step)
	f.process(13, 12, "sh", step+" PMI_RANK=0 MPI_LOCALRANKID=0")
	f.process(14, 13, "app", step+" PMI_RANK=0 MPI_LOCALRANKID=0")
	f.thread(14, 14, "0", time.Second, 0)
	f.process(15, 14, "gzip", step+" PMI_RANK=0 MPI_LOCALRANKID=0")
	f.process(16, 12, "app", step+" PMI_RANK=1 MPI_LOCALRANKID=1")
	f.process(20, 1, "prterun", "")
	f.process(21, 20, "app", "OMPI_COMM_WORLD_RANK=4")
	f.process(30, 1, "batch", "SLURM_PROCID=0")
	f.process(31, 1, "login", step+" SLURM_PTY_PORT=1")

	expect(t, []string{"mpich 0=14 1=16", "openmpi 4=21"}, describe(f.watch(everyProcess)))
	expect(t, []string{"mpich 0=14 1=16"}, describe(f.watch(f.launcherOf(14))))
	expect(t, []string{"openmpi 4=21"}, describe(f.watch(f.launcherOf(20))))
}

func TestTasksOfSrunAreFoundByItsPort(t *testing.T) {
	f := newFixture(t)
	f.process(10, 1, "srun", "")
	f.socket(10, 7)
	f.connections = func() ([]connection, error) {
		return []connection{{inode: 7, local: netip.MustParseAddrPort("0.0.0.0:4000")}}, nil
	}
	f.process(20, 1, "slurmstepd", "")
	f.process(21, 20, "app", "SLURM_STEP_ID=0 SLURM_PROCID=0 SLURM_SRUN_COMM_PORT=4000")
	f.process(30, 1, "slurmstepd", "")
	f.process(31, 30, "app", "SLURM_STEP_ID=0 SLURM_PROCID=0 SLURM_SRUN_COMM_PORT=5000")
	expect(t, []string{"slurm 0=21"}, describe(f.watch(10)))
}

func TestOnlyBusyThreadsAndLastingMasksCount(t *testing.T) {
	f := newFixture(t)
	const ms = time.Millisecond
	f.process(10, 1, "mpirun", "")
	f.process(11, 10, "app", "PMI_RANK=0")
	rank := f.watch(10,
		func() { f.thread(11, 11, "1", 100*ms, 0) },
		func() { f.thread(11, 11, "1", 200*ms, 0) },
		func() {
			f.thread(11, 11, "3", 900*ms, 0)
			f.thread(11, 12, "2", 500*ms, 400*ms)
			f.thread(11, 13, "0-3", 10*ms, 800*ms)
		},
	)[0].Launches[0].Ranks[0]
	expect(t, "1-2", rank.CPUs.String())
	expect(t, 2, len(rank.Threads))
}

func TestOnlyKnownSettingsAreKept(t *testing.T) {
	f := newFixture(t)
	f.process(11, 1, "app", "PMI_RANK=0 UCX_TLS=tcp TOKEN=secret OMPI_MCA_orte_precondition_transports=secret")
	expect(t, map[string]string{"UCX_TLS": "tcp"}, f.watch(everyProcess)[0].Source.Env)
}

func TestTrafficIsCountedBetweenRanksAndWhileWatching(t *testing.T) {
	f := newFixture(t)
	f.process(10, 1, "mpirun", "")
	f.process(11, 10, "app", "PMI_RANK=0")
	f.process(12, 10, "app", "PMI_RANK=1")
	for inode, pid := range map[uint64]int{1: 11, 2: 12, 3: 11, 4: 10} {
		f.socket(pid, inode)
	}
	sent := int64(1000)
	f.connections = func() (all []connection, _ error) {
		at := func(port uint64) netip.AddrPort { return netip.AddrPortFrom(netip.IPv6Loopback(), uint16(port)) }
		for inode, peer := range map[uint64]uint64{1: 2, 2: 1, 3: 4, 4: 3} {
			all = append(all, connection{inode: inode, local: at(inode), remote: at(peer), bytes: 8 * sent, segments: sent})
		}
		return all, nil
	}
	watch := f.watch(10, func() { sent += 50 })[0].Launches[0].Watch
	expect(t, []result.Traffic{{Ranks: [2]int{0, 1}, Bytes: 800, Segments: 100}}, watch.Traffic)
}

func TestThrottlingIsCountedWhileWatching(t *testing.T) {
	f := newFixture(t)
	f.process(11, 1, "app", "PMI_RANK=0")
	f.write("30 1 0:26 / /cg rw - cgroup2 cgroup2 rw", "proc/self/mountinfo")
	f.write("0::/job", "proc/11/cgroup")
	f.write("50000 100000", "cg/job/cpu.max")
	f.write("2-3", "cg/job/cpuset.cpus.effective")
	f.write("nr_periods 100\nnr_throttled 90", "cg/job/cpu.stat")
	run := f.watch(everyProcess, func() { f.write("nr_periods 110\nnr_throttled 94", "cg/job/cpu.stat") })[0]
	expect(t, []result.Throttling{{File: "/cg/job/cpu.max", Quota: 0.5, Ranks: []int{0}, Periods: 10, Throttled: 4}}, run.Launches[0].Watch.Throttling)
	expect(t, "2-3", run.Hosts[0].Allowed.String())
}

func TestInterruptsAreCountedByDevice(t *testing.T) {
	f := newFixture(t)
	f.write("  CPU0  CPU2\n 24:  5  900  PCI-MSI 1-edge  eth0\nLOC:  70  80  Local timer interrupts\nERR: 0\n", "proc/interrupts")
	expect(t, map[int]map[string]int{0: {"24 (eth0)": 5}, 2: {"24 (eth0)": 900}}, f.interrupts())
}

func TestSamplingStaysUnderOnePercent(t *testing.T) {
	for _, cost := range []time.Duration{100 * time.Microsecond, 2 * time.Millisecond, 50 * time.Millisecond} {
		var age, spent time.Duration
		for age < time.Minute {
			spent += cost
			age += cost + pause(age, spent)
		}
		if spent > age/100 {
			t.Errorf("samples of %v took %v of %v", cost, spent, age)
		}
	}
}
