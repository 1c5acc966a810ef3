package importer

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"example.com/osubench/benchmarks/result"
)

func outlineTables(runs []*result.Run) string {
	var tables []string
	for _, run := range runs {
		for _, s := range run.Launches[0].Series {
			table := fmt.Sprintf("%s %s", s.Benchmark, s.Unit)
			for _, p := range s.Points {
				table += fmt.Sprintf(" %d=%g%s", p.Bytes, p.Value, p.Validation)
			}
			tables = append(tables, table)
		}
	}
	return strings.Join(tables, "; ")
}

const (
	latencyTable = "# OSU MPI Latency Test v5.9\n# Size          Latency (us)\n0    0.21\n1    0.22\n"
	latencyRows  = "latency us 0=0.21 1=0.22"
	pingPong     = "#-----\n# Benchmarking PingPong \n# #processes = 2 \n#-----\n  #bytes #repetitions  t[usec]  Mbytes/sec\n  0  1000  0.3  0.00\n  1  1000  0.4  2.50\n"
)

var tableForms = []struct{ name, input, want string }{
	{"latency", latencyTable, latencyRows},
	{"no title", "Size Latency (us)\n0 0.21\n1 0.22\n", latencyRows},
	{"no column line", "# OSU MPI Latency Test v5.9\n0 0.21\n1 0.22\n", latencyRows},
	{"markdown", "| Size | Latency (us) |\n|---|--:|\n| 0 | 0.21 |\n| 1 | 0.22 |\n", latencyRows},
	{"decimal commas", strings.ReplaceAll(latencyTable, " 0.", " 0,"), latencyRows},
	{"CSV", "Size,Latency (us)\n0,0.21\n1,0.22\n2,1\n", latencyRows + " 2=1"},
	{"CSV with decimal commas", "\"Size\",\"Latency (us)\"\n0,\"0,21\"\n\"1\",\"0,22\"\n", latencyRows},
	{"a progress bar", latencyTable + "\x1b[Klatency: row 3, 1 s\r\x1b[K2 0.25\r\n", latencyRows + " 2=0.25"},
	{"numbers after the table", latencyTable + "\nWe tried\n64 128\n1 0.5\n", latencyRows},
	{"logs between rows", latencyTable + "warning: 3 things\n...\n8 0.25\n", latencyRows + " 8=0.25"},
	{"datatype below the columns", "# OSU MPI Bandwidth Test v7.1\n# Size Bandwidth (MB/s)\n# Datatype: MPI_CHAR.\n1 2.5\n# Datatype: MPI_INT.\n4 9.5\n",
		"bw MB/s 1=2.5; bw MB/s 4=9.5"},
	{"message rate", "# OSU MPI Multiple Bandwidth / Message Rate Test v7.5\n# [ pairs: 2 ] [ window size: 64 ]\n# Size  MB/s  Messages/s\n1 8.5 8500000.00\n",
		"mbw_mr MB/s 1=8.5"},
	{"varied window", "# OSU MPI Multiple Bandwidth / Message Rate Test v5.9\n# [ pairs: 1 ] [ window size: varied ]\n\n# Uni-directional Bandwidth (MB/sec)\n" +
		"#   1   2\n1  1.5  2.5\n2  3.5  4.5\n\n# Message Rate Profile\n#   1   2\n1  9.5  9.5\n", "mbw_mr MB/s 1=1.5 2=3.5"},
	{"barrier", "# OSU MPI Barrier Latency Test v5.8\n# Avg Latency(us)\n   1.57\n\nreal 0m5.7s\n12\n", "barrier us 0=1.57"},
	{"non-blocking", "# OSU MPI Non-blocking Broadcast Latency Test v7.5\n# Overall = Coll. Init + Compute + MPI_Test + MPI_Wait\n\n" +
		"# Size  Overall(us)  Compute(us)  Pure Comm.(us)  Overlap(%)\n1 2.5 1.2 1.1 0.00\n", "ibcast us 1=2.5"},
	{"more fields than headings", "# OSU MPI Reduce Latency Test v7.3\n# Size  Avg Latency(us)\n4 5.5 1.5 8.5 1000\n", "reduce us 4=5.5"},
	{"fewer fields than headings", "# OSU MPI Multi Latency Test v7.5\n# Size Avg Latency(us) P50 Tail Lat(us) P99 Tail Lat(us)\n1 0.5\n2 0.6\n", "multi_lat us 1=0.5 2=0.6"},
	{"wrapped", "# OSU MPI All-to-All Personalized Exchange Latency Test v7.5\n# Size  Avg Latency(us)  Min Latency(us)  Max Latency(us)\nIterations  Validation\n" +
		"1 2.5 2.4 2.6\n1000 Pass\n2 2.7 2.6 2.8\n1000 Fail\n", "alltoall us 1=2.5pass 2=2.7fail"},
	{"stencil", "# osubench Stencil Test\n# Grid  Calculation(s)  Communication(s)  Step(us)  Iterations  Validation\n1024 0.4 0.1 531.5 1000 Pass\n", "stencil us 0=531.5pass"},
	{"IMB", pingPong, "pingpong us 0=0.3 1=0.4"},
	{"IMB with checks", "# Benchmarking Allreduce\n#bytes #repetitions t_min[usec] t_max[usec] t_avg[usec] defects\n4 1000 0.1 0.3 0.2 0.00\n8 1000 0.1 0.3 0.2 1.00\n16 time-out.\n",
		"allreduce us 4=0.2pass 8=0.2fail"},
	{"IMB barrier", "# Benchmarking Barrier\n#repetitions t_min[usec] t_max[usec] t_avg[usec]\n1000 0.1 0.3 0.2\n", "barrier us 0=0.2"},
	{"mixed", latencyTable + pingPong + latencyTable, latencyRows + "; pingpong us 0=0.3 1=0.4; " + latencyRows},
}

func TestTableForms(t *testing.T) {
	for _, form := range tableForms {
		for _, prefix := range []string{"", "> > ", "[1,0]<stdout>:", "0: ", "2026-03-04T05:06:07Z "} {
			runs, err := Read("f", strings.NewReader(prefix+strings.ReplaceAll(form.input, "\n", "\r\n"+prefix)))
			if got := outlineTables(runs); err != nil || got != form.want {
				t.Errorf("%s behind %q: got %q, %v; want %q", form.name, prefix, got, err, form.want)
			}
		}
	}
}

func TestOsubenchTablesTellTheirPlacement(t *testing.T) {
	for note, want := range map[string]result.Placement{
		"on one host, shared memory, unbound":               {Hosts: 1},
		"on 2 hosts, TCP with shared memory off, unbound":   {Hosts: 2, SharedMemoryOff: true},
		"on one host as 2 emulated nodes, TCP, CPU map 0:1": {Hosts: 1, Emulated: true},
	} {
		runs, err := Read("f", strings.NewReader("# OSU MPI Latency Test v7.5\n# osubench v1: 4 ranks "+note+"\n# Size Avg Latency(us)\n1 0.1\n"))
		if err != nil {
			t.Fatal(err)
		}
		s := runs[0].Launches[0].Series[0]
		if runs[0].Placement != want || s.Ranks != 4 || s.Points[0].Origin != (result.Origin{File: "f", Line: 4}) {
			t.Errorf("%s: got %+v and %+v", note, runs[0].Placement, s)
		}
	}
}

func TestNumbersAloneAreNoTable(t *testing.T) {
	for _, input := range []string{
		"1 0.21\n2 0.22\n4 0.23\n",
		"We saw latency (us) like this for each size:\n1 0.21\n2 0.22\n",
		"# OSU MPI Latency Test v5.9\n# Size Latency (us)\nSegmentation fault\n2 4\n",
		"Size Latency (us)\n1 NaN\n2 -1.0\n4 1e999\n",
		"Read -1 bytes, and process_vm_readv is a system call\n",
	} {
		if runs, err := Read("f", strings.NewReader(input)); err == nil {
			t.Errorf("%q was read as %q", input, outlineTables(runs))
		}
	}
}

var logLines = map[string]string{
	"It appears as if there is not enough space for /dev/shm/seg.0 (the shared-memory backing":                "openmpi shm-full",
	"[a:12] Read -1, expected 8192, errno = 1":                                                                "openmpi attach-refused",
	"[a:12] CMA write -1, expected 8192, errno = 38":                                                          "openmpi attach-refused",
	"[a:12] Read -1, expected 8192, errno = 14":                                                               "openmpi attach-failed",
	"[1.5] [a:1:0] mm_posix.c:1 UCX  ERROR Not enough memory to write total of 4096 bytes.":                   "ucx shm-full",
	"[1.5] [a:1:0] mm_posix.c:1 UCX  ERROR open(file_name=/proc/2/fd/9 flags=0x0) failed: Permission denied":  "ucx shm-hidden",
	"[a:1:0] cma_ep.c:1 process_vm_readv(pid=2 {0x1,64}-->{0x2,64}) returned -1: Operation not permitted":     "ucx attach-refused",
	"[a:1:0] cma_ep.c:1 UCX  ERROR process_vm_readv delivered 0 instead of 64, error message No such process": "ucx attach-failed",
	"libfabric:1:2::shm:core:smr_shm_space_check():119<warn> Not enough available space in /dev/shm.":         "libfabric shm-full",
	"libfabric:1:2::core:core:cma_copy():58<warn> CMA error 1":                                                "libfabric attach-refused",
	"libfabric:1:2::core:core:cma_copy():58<warn> CMA error 14":                                               "libfabric attach-failed",
	"copy_iovs(200): process_vm_readv failed (errno 1)":                                                       "mpich attach-refused",
}

func TestLogLines(t *testing.T) {
	for line, want := range logLines {
		runs, err := Read("f", strings.NewReader("start\n"+line+"\nother\n"+line))
		if err != nil {
			t.Errorf("%s: %v", line, err)
			continue
		}
		messages := runs[0].Launches[0].Messages
		if m := messages[0]; len(messages) != 1 || m.Library+" "+string(m.Trouble) != want || m.Origin.Line != 2 || m.Count != 2 {
			t.Errorf("%s: got %+v, want %s twice from line 2", line, messages, want)
		}
	}
}

func FuzzCurves(f *testing.F) {
	for _, form := range tableForms {
		f.Add(form.input)
	}
	f.Fuzz(func(t *testing.T, input string) {
		runs, _ := readCurves(text{name: "f", content: input})
		for _, run := range runs {
			line := 0
			for _, p := range run.Launches[0].Series[0].Points {
				if p.Origin.Line <= line || p.Bytes < 0 || p.Value < 0 || math.IsNaN(p.Value) || math.IsInf(p.Value, 0) {
					t.Fatalf("read %+v after line %d", p, line)
				}
				line = p.Origin.Line
			}
		}
	})
}

func FuzzLogs(f *testing.F) {
	for line := range logLines {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, input string) {
		runs, _ := readLogs(text{name: "f", content: input})
		for _, run := range runs {
			for _, m := range run.Launches[0].Messages {
				if len(m.Text) > maxQuote || m.Origin.Line < 1 || m.Origin.Line > 1+strings.Count(input, "\n") {
					t.Fatalf("read %+v", m)
				}
			}
		}
	})
}
