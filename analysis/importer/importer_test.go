package importer

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"example.com/osubench/benchmarks/result"
)

const (
	header     = "-------------CPU AFFINITY-------------\n"
	rule       = "-------------------------------------\n"
	rows       = "RANK:0  CPU_SET:   0\nRANK:1  CPU_SET:   2  3\n"
	table      = header + rows + rule
	resultFile = `{"format": "osubench-result", "version": 1,
 "source": {"tool": "osubench"},
 "launches": [{"ranks": [{"rank": 0, "cpus": "0"}, {"rank": 1, "cpus": "2-3"}]}]}
`
)

// outline writes runs as "tool rank=cpus ...", with " | " between them.
func outline(runs []*result.Run) string {
	var parts []string
	for _, run := range runs {
		part := run.Source.Tool
		for _, rank := range run.Launches[0].Ranks {
			part += fmt.Sprintf(" %d=%s", rank.Rank, rank.CPUs)
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, " | ")
}

func checkRead(t *testing.T, input, want string) {
	t.Helper()
	runs, err := Read("job.log", strings.NewReader(input))
	if err != nil {
		t.Fatal(err)
	}
	if got := outline(runs); got != want {
		t.Errorf("read %q, want %q", got, want)
	}
}

var forms = []struct{ name, input, want string }{
	{"settings and NUMA", header + "OMP_NUM_THREADS : 2\n" + rule + "RANK: 0  CPU_SET:    0  68 136; NUMA: 0  Socket: 0\n", "mvapich2 0=0,68,136"},
	{"columns of 3 run together", header + "RANK:0  CPU_SET:   4132\nRANK:1  CPU_SET:  99100101\n", "mvapich2 0=4,132 1=99-101"},
	{"columns of 4 run together", header + "RANK: 0  CPU_SET:  9991000\n", "mvapich2 0=999-1000"},
	{"a program's number below the rows", "RANK:0  CPU_SET: 0\nRANK:1  CPU_SET: 0\n42\n", " 0=0 1=0"},
	{"wrapped row without a header", "RANK:0  CPU_SET: 0 1 2 3 4 5 6 7 8 9 10\n11\n", " 0=0-11"},
	{"wrapped row", header + "RANK:0  CPU_SET:   0  1\n  2  3\n" + rule + "7\n", "mvapich2 0=0-3"},
	{"two hosts", table + header + "RANK:2  CPU_SET:   0\n", "mvapich2 0=0 1=2-3 | mvapich2 2=0"},
	{"repeated without headers", rows + rows, " 0=0 1=2-3 |  0=0 1=2-3"},
	{"output between rows", header + "RANK:0  CPU_SET: 0\nstep 1\nRANK:1  CPU_SET: 1\n", "mvapich2 0=0 1=1"},
	{"plan", "# 1 package, 1 NUMA node, 2048 cores, 2048 CPUs (0-2047)\nRANK:0  CPU_SET: 2 1024\n", "osubench 0=2,1024"},
	{"show-binding", rows + "# osubench: 2 ranks\n", "osubench 0=0 1=2-3"},
	{"result file and table", resultFile + table, "osubench 0=0 1=2-3 | mvapich2 0=0 1=2-3"},
}

func TestForms(t *testing.T) {
	for _, c := range forms {
		t.Run(c.name, func(t *testing.T) { checkRead(t, c.input, c.want) })
	}
}

func TestDecorationChangesNothing(t *testing.T) {
	prefix := func(p string) func(string) string {
		return func(s string) string { return p + strings.ReplaceAll(s, "\n", "\n"+p) }
	}
	for name, decorate := range map[string]func(string) string{
		"CRLF":                strings.NewReplacer("\n", "\r\n").Replace,
		"CR":                  strings.NewReplacer("\n", "\r").Replace,
		"non-breaking spaces": strings.NewReplacer(" ", "\u00a0").Replace,
		"colour":              strings.NewReplacer("0", "\x1b[1;31m0\x1b[m").Replace,
		"mail":                prefix("> > "),
		"Hydra label":         prefix("[0] "),
		"Open MPI tag":        prefix("[1,0]<stderr>:"),
		"srun label":          prefix(" 0: "),
		"time stamp":          prefix("2024-05-06T07:08:09.123Z "),
		"BOM":                 func(s string) string { return "\ufeff" + s },
		"prose": func(s string) string {
			return "Hi {all}, is RANK:0 CPU_SET: 0 what you expect?\n" + s + "RANK: 1 then hangs.\n"
		},
		"UTF-16": func(s string) string {
			encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
			return encoded
		},
	} {
		t.Run(name, func(t *testing.T) {
			checkRead(t, decorate(table), "mvapich2 0=0 1=2-3")
			checkRead(t, decorate(resultFile), "osubench 0=0 1=2-3")
		})
	}
}

var refusals = []struct{ name, input, want string }{
	{"empty", "", "job.log: nothing recognised"},
	{"header alone", header + rule, "job.log: nothing recognised"},
	{"other JSON", `{"format": "other"}`, "job.log: nothing recognised"},
	{"cut in the label", header + rows + "RANK:2  CPU_S", "job.log:4: damaged"},
	{"cut in the rank", header + rows + "RANK:", "job.log:4: damaged"},
	{"no CPUs", "RANK:0  CPU_SET:\n", "job.log:1: rank 0: the list of CPUs is empty"},
	{"letter in a CPU", rows + "RANK:2  CPU_SET:  1O\n", "job.log:3: damaged"},
	{"letter in the rank", "RANK:x  CPU_SET:  1\n", "job.log:1: damaged"},
	{"two rows on a line", "RANK:0  CPU_SET: 0 RANK:1  CPU_SET: 0\n", "job.log:1: damaged"},
	{"absurd CPU", "RANK:0  CPU_SET: 0-9000\n", "past the limit"},
	{"absurd line", "RANK:0  CPU_SET:" + strings.Repeat(" 1", maxRowBytes), "job.log:1: the binding line is longer"},
	{"result file cut short", resultFile[:80], "cut short"},
	{"rank listed twice", strings.Replace(resultFile, `"rank": 1`, `"rank": 0`, 1), "listed twice"},
}

func TestRefusals(t *testing.T) {
	for _, c := range refusals {
		t.Run(c.name, func(t *testing.T) {
			if _, err := Read("job.log", strings.NewReader(c.input)); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got error %v, want one with %q", err, c.want)
			}
		})
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range append(forms, refusals...) {
		f.Add(c.input)
	}
	f.Fuzz(func(t *testing.T, input string) {
		runs, err := Read("job.log", strings.NewReader(input))
		if (err == nil) == (len(runs) == 0) {
			t.Fatalf("got %d runs and error %v", len(runs), err)
		}
		if err != nil && !strings.HasPrefix(err.Error(), "job.log:") {
			t.Fatalf("the error does not name the file: %v", err)
		}
	})
}
