package main

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/tw"
)

const noFinding = "none"

// A fault is a way to spoil a job. Its script is a format for a strength and a job.
type fault struct {
	name, finding   string
	script          string
	strengths, jobs []string
}

// Each of these lasts up to a second or two. A job of another MPI is added for each that is installed.
var benchmarkJobs = []string{
	"osubench latency -m 8:262144 -i 10000",
	"osubench bw -m 8:262144 -i 500",
	"osubench allreduce -m 8:131072 -i 10000",
	"osubench alltoall -m 8:131072 -i 10000",
	"osubench bcast -m 8:262144 -i 10000",
	"osubench stencil --grid 512 -i 12000",
}

const watch = "diagnose --format json -- "

func faults(b *testing.B) (injected, healthy []fault) {
	jobs, onOneCore, overTCP := slices.Clone(benchmarkJobs), []string{}, []string{}
	for _, p := range peers {
		if in, err := p.install(b); err == nil {
			job := func(env, wrapper string) string {
				return fmt.Sprintf("env %s %s %s -np 2 %s %s 1", in.env, env, in.launcher, wrapper, in.program)
			}
			jobs, onOneCore, overTCP = append(jobs, job("", "")), append(onOneCore, job(in.unbound, "taskset -c $CPU0")), append(overTCP, job(in.shmOff, ""))
		}
	}
	for i, job := range benchmarkJobs {
		onOneCore = append(onOneCore, job+" --cpu-map "+[]string{"$CPU0:$CPU0", "$CPU1:$CPU1"}[i%2])
		overTCP = append(overTCP, job+" --shm=off")
	}
	onOneCore = append(onOneCore, "osubench allgather -np 4 -m 8:4096 --cpu-map $CPU0:$CPU0:$CPU0:$CPU1")
	const network = "%s four-hosts diagnose network --format json -hosts n1,n2,n3,n4 --ssh enter%s"
	injected = []fault{
		{"CPU map", "duplicate-binding", watch + "%s%s", nil, onOneCore},
		{"shared memory off", "missing-shm", watch + "%s%s", nil, overTCP},
		{"bursty neighbour", "jitter", "taskset -c $CPU1 burst %s & " + watch + "%s", []string{"2ms 10ms", "10ms 40ms", "5ms 10ms", "100ms 200ms"}, jobs},
		{"CPU quota", "cpu-throttled", watch + quota(b), []string{"40000", "80000", "120000", "160000"}, jobs},
		{"limited link", "slow-link", network, []string{"LIMIT='n1 10mbit'", "LIMIT='n2 100mbit'", "LIMIT='n3 500mbit'", "LIMIT='n4 1gbit'"}, nil},
		{"slow receiver", "backpressure", watch + "osubench flood %s %s",
			[]string{"--delay 2us -i 400000", "--delay 10us -i 100000", "--delay 30us -i 30000", "--delay 100us -i 10000"}, []string{"", "-m 4096"}},
	}
	healthy = []fault{
		{"healthy job", noFinding, watch + "%s%s", nil, append(jobs, "osubench flood --delay 0 -i 1000000")},
		{"healthy network", noFinding, network, nil, nil},
	}
	return injected, healthy
}

// quota returns the part of a script that runs a job in a cgroup with so many microseconds of every 100,000.
func quota(b *testing.B) string {
	group, file := "/sys/fs/cgroup/cpu", "cpu.cfs_quota_us"
	if _, err := os.Stat(filepath.Join(group, file)); err != nil {
		group, file = "/sys/fs/cgroup", "cpu.max"
	}
	group, err := os.MkdirTemp(group, "accuracy") //nolint:usetesting
	if err != nil {
		b.Skip("needs root, to set a CPU quota: ", err)
	}
	b.Cleanup(func() { _ = os.Remove(group) })
	return fmt.Sprintf(`sh -c 'echo %%s >%s/%s && echo 0 >%[1]s/cgroup.procs && exec "$@"' sh %%s`, group, file)
}

// BenchmarkAccuracy injects each fault once an iteration, among five healthy runs,
// and prints which finding came first. docs/accuracy.md has the command.
func BenchmarkAccuracy(b *testing.B) {
	tools := b.TempDir()
	b.Setenv("CGO_ENABLED", "0")
	mustRun(b, "go", "build", "-o", tools, ".", "../osubench")
	examples, _ := filepath.Abs("../../examples")
	b.Setenv("PATH", strings.Join([]string{tools, examples, os.Getenv("PATH")}, ":"))
	injected, healthy := faults(b)
	round := slices.Concat(injected, slices.Repeat(healthy[:1], 4), healthy[1:])
	random, counts, runs := rand.New(rand.NewPCG(1, 1)), map[string]map[string]int{}, map[string]int{}
	for b.Loop() {
		for _, i := range random.Perm(len(round)) {
			f := round[i]
			script := f.pick(runs[f.name])
			report, top := isolated(b, script), noFinding
			if report.Problems() > 0 {
				top = report.Findings[0].ID
			}
			if top != f.finding {
				fmt.Printf("%s taken for %s: %s\n", f.name, top, script)
				for _, finding := range report.Findings {
					fmt.Println(" ", finding.Severity, finding.Summary)
				}
			}
			if runs[f.name]++; counts[f.name] == nil {
				counts[f.name] = map[string]int{}
			}
			counts[f.name][top]++
		}
	}
	printConfusion(b, slices.Concat(injected, healthy), counts)
}

// pick goes through the strengths, and meets each with other jobs as it comes round again.
func (f fault) pick(run int) string {
	nth := func(all []string, n int) string {
		if len(all) == 0 {
			return ""
		}
		return all[n%len(all)]
	}
	return fmt.Sprintf(f.script, nth(f.strengths, run), nth(f.jobs, run+run/max(len(f.strengths)*len(f.jobs), len(f.jobs), 1)))
}

func printConfusion(b *testing.B, rows []fault, counts map[string]map[string]int) {
	var columns []string
	for _, f := range rows {
		columns = append(columns, f.finding)
	}
	for _, f := range rows {
		for _, finding := range slices.Sorted(maps.Keys(counts[f.name])) {
			if !slices.Contains(columns, finding) {
				columns = append(columns, finding)
			}
		}
	}
	columns = slices.Compact(columns)
	table := tablewriter.NewTable(os.Stdout, tablewriter.WithHeaderAutoFormat(tw.Off))
	table.Header(append([]string{"injected \\ top finding"}, columns...))
	for _, f := range rows {
		cells := []string{f.name}
		for _, finding := range columns {
			cells = append(cells, fmt.Sprint(counts[f.name][finding]))
		}
		if err := table.Append(cells); err != nil {
			b.Fatal(err)
		}
	}
	if err := table.Render(); err != nil {
		b.Fatal(err)
	}
}

// burst is the command "burst BUSY PERIOD", a neighbour that spins for part of every period.
func burst() {
	busy, errBusy := time.ParseDuration(os.Args[1])
	period, errPeriod := time.ParseDuration(os.Args[2])
	if err := cmp.Or(errBusy, errPeriod); err != nil {
		panic(err)
	}
	for {
		for start := time.Now(); time.Since(start) < busy; { //nolint:revive // spinning is the point
		}
		time.Sleep(period - busy)
	}
}
