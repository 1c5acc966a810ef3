package importer

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"example.com/osubench/benchmarks/result"
)

// describe writes runs as "tool host/rank=cpus(threads) ...", with " | " between them.
func describe(runs []*result.Run) string {
	var parts []string
	for _, run := range runs {
		part := run.Source.Tool
		for _, rank := range run.Launches[0].Ranks {
			part += fmt.Sprintf(" %s/%d=%s", rank.Host, rank.Rank, rank.CPUs)
			if rank.Unbound {
				part += "unbound"
			}
			for _, thread := range rank.Threads {
				part += fmt.Sprintf("(%s)", thread.CPUs)
			}
		}
		parts = append(parts, strings.TrimSpace(part))
	}
	return strings.Join(parts, " | ")
}

var recordSamples = []struct{ name, input, want string }{
	{"Open MPI 1.5", "[a:71] [[9,0],0] odls:default:fork binding child [[9,1],2] to socket 1 cpus 00f0\n", "openmpi a/2=4-7"},
	{"Open MPI 1.6", "[a:71] MCW rank 1 bound to socket 1[core 0-1]: [. . .][B B .]\n", "openmpi a/1=3-4"},
	{"Open MPI 4", "[a.x.org:71] MCW rank 0 bound to socket 0[core 1[hwt 0-1]], socket 1[core 2[hwt 0]]: [../BB][B./..]\n" +
		"[b:72] MCW rank 1 is not bound (or bound to all available processors)\n", "openmpi a.x.org/0=2-4 b/1=unbound"},
	{"Open MPI 5", "[a:71] Rank 0 bound to package[0][core:L0,2-3] package[1][core:L8]\n[a:71] Rank 1 is not bound\n", "openmpi a/0=0,2-3,8 a/1=unbound"},
	{"map", "Data for node: a Num slots: 2\n Process OMPI jobid: [9,1] App: 0 Process rank: 0 Bound: socket 0[core 1[hwt 0]]:[./B]\n" +
		"Data for node: b Num slots: 2\n Process OMPI jobid: [9,1] App: 0 Process rank: 1 Bound: UNBOUND\n", "openmpi a/0=1 b/1=unbound"},
	{"detailed map", "Data for node: a State: 3\nData for proc: [[9,1],4]\n Pid: 0 Local rank: 0\n State: INITIALIZED\n Locale: [B/B]\n Binding: [./B]\n", "openmpi a/4=1"},
	{"map and report", "Data for node: a Num slots: 2\n Process jobid: p@1 App: 0 Process rank: 0 Bound: package[0][hwt:L1]\n" +
		"[a:71] Rank 0 bound to package[0][hwt:L1]\n", "openmpi a/0=1"},
	{"Intel MPI", "[0] MPI startup(): 0 mlx5_0\n[0] MPI startup(): 0 4711 a {0,1,1\n      2,13}\n[0] MPI startup(): 1 4712 b 7\n", "intelmpi a/0=0-1,12-13 b/1=7"},
	{"Hydra on two hosts", "process 0 binding: 0110\nprocess 0 binding: 0001\n", "mpich /0=1-2 | mpich /0=3"},
	{"old Hydra", "process 0 binding: 0 1 0 0\n", "mpich /0=1"},
	{"Slurm", "cpu_bind_cores=UNK - a, task 3 0 [71]: mask 0x10000000000000001 set\nmem-bind=NONE - a, task 4 1 [72]: mask 0x3\n" +
		"cpu-bind=MASK - a, task 5 2 [73]: mask 0x2 set FAILED\n", "slurm a/3=0,64 a/5=unbound"},
	{"bound after Slurm", "cpu-bind=NONE - a, task 0 0 [71]: mask 0xf\ncpu-bind=NONE - a, task 1 1 [72]: mask 0xf\n" +
		"pid 71's new affinity list: 2\npid 72's current affinity list: 0-3\n", "slurm a/0=2 a/1=0-3unbound"},
	{"Cray", "cpubind:depth a pid 71 rank 6 0: mask 0xc\n", "cray a/6=2-3"},
	{"xthi", "Hello from rank 1, thread 0, on a. (core affinity = 0,8)\nHello from rank 1, thread 1, on a. (core affinity = 1-2)\n", "a/1=0-2,8(0,8)(1-2)"},
	{"xthi by node", "Node 1, rank 2, thread 0, (affinity = 3)\n", "node 1/2=3(3)"},
	{"xthi in fields", "Host=a MPI Rank= 2 CPU= 3 NUMA Node=0 CPU Affinity= 2-3\n", "a/2=2-3"},
	{"hello_jobstep", "MPI 010 - OMP 000 - HWT 009 (CCD1) - Node a - RT_GPU_ID 0\n", "a/10=9(9)"},
	{"KMP", "OMP: pid 71 tid 71 thread 0 bound to OS proc set {0,1}\nOMP: pid 80 tid 80 thread 0 bound to OS proc set 2-3\n" +
		"OMP: pid 71 tid 71 thread 0 bound to OS proc set {1}\n", "/0=1(1) /1=2-3(2-3)"},
	{"GNU OpenMP", "level 1 thread 0x7f00 affinity 0\nlevel 1 thread 0x7f80 affinity 4\n", "/0=0,4(0)(4)"},
	{"taskset", "pid 71's current affinity mask: ff\npid 71's new affinity mask: 1,00000002\npid 72's current affinity list: 3\n", "/0=1,32 /1=3"},
	{"one process seen twice", "cpu-bind=MASK - a, task 2 0 [71]: mask 0xf set\npid 71's current affinity list: 1\n", "slurm a/2=1"},
	{"two jobs", "cpu-bind=MASK - a, task 0 0 [71]: mask 0x1 set\n[a:90] MCW rank 0 bound to socket 0[core 0[hwt 0]]: [B/.]\n", "slurm a/0=0 | openmpi a/0=0"},
}

func checkRecords(t *testing.T, input, want string) {
	t.Helper()
	runs, err := Read("job.log", strings.NewReader(input))
	if err != nil {
		t.Fatalf("%v, in:\n%s", err, input)
	}
	if got := describe(runs); got != want {
		t.Errorf("read %q, want %q, in:\n%s", got, want, input)
	}
}

func TestRecordsSurviveDecoration(t *testing.T) {
	prefixed := func(prefix, s string) string { return prefix + strings.ReplaceAll(s, "\n", "\n"+prefix) }
	wrapped := func(s string) string { return regexp.MustCompile(`(.{45}\S*) `).ReplaceAllString(s, "$1\n") }
	for _, c := range recordSamples {
		t.Run(c.name, func(t *testing.T) {
			for _, input := range []string{
				c.input,
				strings.ReplaceAll(c.input, "\n", "\r\n"),
				strings.NewReplacer(" - ", " – ", "'", "’").Replace(c.input),
				prefixed("> > ", wrapped(c.input)),
				prefixed("Sun Dec 24 09:52:05 2017 ", c.input),
				prefixed("[2024-05-06 07:08:09] ", c.input),
				"Is MCW rank 0 bound to the core that thread 1 has affinity for?\n" + c.input + "12 ranks hang.\n",
			} {
				checkRecords(t, input, c.want)
			}
		})
	}
}

func TestRankLabelsTellOpenMPProcessesApart(t *testing.T) {
	checkRecords(t, "3: level 1 thread 0x7f00 affinity 0\n4: level 1 thread 0x7f00 affinity 1\n", "/3=0(0) /4=1(1)")
}

func TestPictureDescribesTheHost(t *testing.T) {
	host := pictured("[BB/..][../..]")
	if got, want := fmt.Sprint(host.Allowed, host.Packages, host.Cores), "0-7 [0-3 4-7] [0-1 2-3 4-5 6-7]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestBodyDropsPrefixes(t *testing.T) {
	for _, prefix := range []string{
		"Sun Dec 24 09:52:05 2017[1,0]<stdout>:", "Dec  4 09:52:05 ", "[prterun-a-71@1,0]<stdout>: ", "[1,0][a:71]<stdout>:",
		"nid001 3: ", "2024-05-06T07:08:09.123+02:00 ", "> [3] ",
	} {
		if got := (line{raw: prefix + "8  1.25\n"}).body(); got != "8  1.25" {
			t.Errorf("after %q the body is %q", prefix, got)
		}
	}
}

var recordRefusals = []struct{ name, input, want string }{
	{"cut picture", "\n[a:71] MCW rank 0 bound to socket 0[core 0[hwt 0]]: [B/.", "job.log:2: damaged"},
	{"cut set", "[0] MPI startup(): 0 4711 a {0,1,\n", "job.log:1: damaged"},
	{"absurd range", "pid 71's current affinity list: 0-4000000000\n", "past the limit"},
	{"absurd mask", "cpubind:list a pid 71 rank 0 0: mask 0x" + strings.Repeat("f", maxCPUs), "past the limit"},
	{"absurd line", "process 0 binding: " + strings.Repeat("1", 2*maxRowBytes), "longer than the limit"},
	{"physical cores", "Rank 0 bound to package[1][core:P0]\n", "logical numbers"},
}

func TestRecordRefusals(t *testing.T) {
	for _, c := range recordRefusals {
		t.Run(c.name, func(t *testing.T) {
			if _, err := Read("job.log", strings.NewReader(c.input)); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got error %v, want one with %q", err, c.want)
			}
		})
	}
}

func FuzzBindingRecords(f *testing.F) {
	for _, c := range recordSamples {
		f.Add(c.input)
	}
	f.Fuzz(func(t *testing.T, input string) {
		runs, _ := readBindingRecords(text{name: "job.log", content: input})
		for _, run := range runs {
			seen := map[int]bool{}
			for _, rank := range run.Launches[0].Ranks {
				if rank.Rank < 0 || seen[rank.Rank] || rank.CPUs.IsZero() && !rank.Unbound {
					t.Fatalf("rank %d is negative, repeated or nowhere in %s", rank.Rank, describe(runs))
				}
				if rank.Origin.Line < 1 || rank.Origin.Line > strings.Count(input, "\n")+1 {
					t.Fatalf("rank %d cites line %d", rank.Rank, rank.Origin.Line)
				}
				seen[rank.Rank] = true
			}
		}
	})
}
