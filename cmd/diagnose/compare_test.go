package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/osubench/analysis"
	"example.com/osubench/analysis/stats"
)

func succeed(tb testing.TB, argv ...string) {
	tb.Helper()
	if out, err := exec.Command(argv[0], argv[1:]...).CombinedOutput(); err != nil {
		tb.Fatalf("%v: %v\n%s", argv, err, out)
	}
}

func compareReport(tb testing.TB, args ...string) (report analysis.Report) {
	tb.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command("diagnose", append([]string{"compare", "--format", "json"}, args...)...)
	cmd.Stderr = &stderr
	out, _ := cmd.Output()
	if err := json.Unmarshal(out, &report); err != nil || cmd.ProcessState.ExitCode() != min(report.Problems(), 1) {
		tb.Fatalf("%v: %v, %v\n%s", args, cmd.ProcessState, err, &stderr)
	}
	return report
}

func TestCompareSeesTheTransportOfRealJobs(t *testing.T) {
	job := []string{"--", buildOsubench(t, false), "latency", "-m", "8:16", "-i", "10", "-x", "1"}
	c := compareReport(t, slices.Concat([]string{"--launches", "2"}, job, job, []string{"--shm=off"})...).Comparison
	if want := (analysis.Difference{What: "transport", Base: "shm", New: "tcp"}); len(c.Rows) != 2 || !slices.Contains(c.Differences, want) {
		t.Errorf("got %+v, want two rows and %v", c, want)
	}
}

func TestCompareRecordedPrograms(t *testing.T) {
	osubench, folder := buildOsubench(t, false), t.TempDir()
	record := func(name string, flags ...string) string {
		path := filepath.Join(folder, name)
		succeed(t, slices.Concat([]string{osubench, "run", "-np", "1", "--json", path}, flags, []string{"true", "secret"})...)
		return path
	}
	a, b := record("a.json"), record("b.json", "--launches", "2")
	rows := compareReport(t, a, b).Comparison.Rows
	if len(rows) != 1 || !strings.HasPrefix(rows[0].Benchmark, "wall time of true") || strings.Contains(rows[0].Benchmark, "secret") {
		t.Errorf("got %+v, want the wall time of true without its argument", rows)
	}
	if out, _ := exec.Command("diagnose", "compare", a, a).CombinedOutput(); !bytes.Contains(out, []byte("both sides are")) {
		t.Errorf("one file as both sides gave %s", out)
	}
}

func TestInterruptedCompareStopsItsJobAndCleansUp(t *testing.T) {
	folder := t.TempDir()
	cmd := exec.Command("diagnose", "compare", "--run", "kill -TERM $PPID; exec sleep 600", "true")
	cmd.Env = append(os.Environ(), "TMPDIR="+folder)
	out, _ := cmd.CombinedOutput()
	if left, _ := os.ReadDir(folder); cmd.ProcessState.ExitCode() != exitUsage || !bytes.Contains(out, []byte("interrupted")) || len(left) > 0 {
		t.Errorf("%v, leaving %v: %s", cmd.ProcessState, left, out)
	}
}

// dawdling makes rank 0 spin, on the clock, for a fifth of the time that its iterations took. It waits
// until 2 us are owed, since reading the clock takes a good part of a short iteration.
const dawdling = `
var owed time.Duration

func dawdle(rank int, start time.Duration) time.Duration {
	worked := now() - start
	if owed += worked / 5; rank != 0 || owed < 2*time.Microsecond {
		return worked
	}
	elapsed := worked
	for elapsed < worked+owed {
		elapsed = now() - start
	}
	owed -= elapsed - worked
	return elapsed
}
`

// buildOsubench returns the path of a fresh build, with the dawdling patched into its timing loop if asked.
func buildOsubench(tb testing.TB, dawdles bool) string {
	tb.Helper()
	folder := tb.TempDir()
	binary, patched, overlay := filepath.Join(folder, "osubench"), filepath.Join(folder, "measure.go"), filepath.Join(folder, "overlay.json")
	if !dawdles {
		succeed(tb, "go", "build", "-o", binary, "../osubench")
		return binary
	}
	const original, timing = "../../benchmarks/measure.go", "now()-start)"
	source, err := os.ReadFile(original)
	if err != nil || bytes.Count(source, []byte(timing)) != 1 {
		tb.Fatalf("%s must have %q once: %v", original, timing, err)
	}
	for path, text := range map[string]string{
		patched: strings.Replace(string(source), timing, "dawdle(s.rank, start))", 1) + dawdling,
		overlay: fmt.Sprintf(`{"Replace": {%q: %q}}`, original, patched),
	} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			tb.Fatal(err)
		}
	}
	succeed(tb, "go", "build", "-overlay", overlay, "-o", binary, "../osubench")
	return binary
}

// BenchmarkGate counts the verdicts of compare on real runs: a build against itself, and against one that is 20% slower.
// A recorded round is three files in a row, of which the second serves in both comparisons.
func BenchmarkGate(b *testing.B) {
	plain, slow, folder := buildOsubench(b, false), buildOsubench(b, true), b.TempDir()
	job := func(binary string, more ...string) []string {
		return append([]string{binary, "latency", "-m", "8:65536", "-i", "500", "-x", "50"}, more...)
	}
	b.Run("recorded", func(b *testing.B) {
		record := func(binary, name string) string {
			path := filepath.Join(folder, name)
			succeed(b, job(binary, "--launches", "10", "--json", path)...)
			return path
		}
		countVerdicts(b, func() (same, slowed analysis.Report) {
			first, second, third := record(plain, "1.json"), record(plain, "2.json"), record(slow, "3.json")
			return compareReport(b, first, second), compareReport(b, second, third)
		})
	})
	b.Run("interleaved", func(b *testing.B) {
		against := func(binary string) analysis.Report {
			return compareReport(b, slices.Concat([]string{"--launches", "10", "--"}, job(plain), []string{"--"}, job(binary))...)
		}
		countVerdicts(b, func() (same, slowed analysis.Report) { return against(plain), against(slow) })
	})
}

func countVerdicts(b *testing.B, round func() (same, slowed analysis.Report)) {
	outcomes := [2]map[analysis.Change]float64{{}, {}}
	var ratios []float64
	extended := 0.0
	for b.Loop() {
		same, slowed := round()
		for i, c := range []*analysis.Comparison{same.Comparison, slowed.Comparison} {
			if outcomes[i][c.Outcome]++; c.NewLaunches > 10 {
				extended++
			}
		}
		for _, row := range slowed.Comparison.Rows {
			ratios = append(ratios, row.Ratio)
		}
	}
	b.ReportMetric(outcomes[0][analysis.Slower], "same:regression")
	b.ReportMetric(outcomes[0][analysis.CannotTell], "same:cannot-tell")
	b.ReportMetric(outcomes[1][analysis.Slower], "slowed:regression")
	b.ReportMetric(outcomes[1][analysis.CannotTell], "slowed:cannot-tell")
	b.ReportMetric(100*(stats.Median(ratios)-1), "slowed:median-%")
	b.ReportMetric(extended, "extended")
}
