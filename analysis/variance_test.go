package analysis

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"example.com/osubench/analysis/exhibit"
	"example.com/osubench/benchmarks/result"
	"example.com/osubench/runtime/timeline"
	"example.com/osubench/runtime/topo"
)

var varianceTrials = flag.Int("variance-trials", 20, "simulate each case of run-variance so many times")

// A simulatedFile is a result of a program with a rank on each host. Its launches scatter by 3%, one in
// twenty takes twice as long, and the file as a whole drifts by 2%.
type simulatedFile struct {
	hosts string
	// slow multiplies the time; 0 is 1.
	slow      float64
	cpu, hour int
	load      float64
	// handOff, if set, makes it a latency table that records a machine state.
	handOff float64
}

func simulateFiles(seed, launches int, files ...simulatedFile) (runs []*result.Run) {
	random := rand.New(rand.NewPCG(4, uint64(seed)))
	for n, f := range files {
		name, hosts := fmt.Sprintf("%d.json", n), strings.Split(f.hosts, ",")
		run := &result.Run{Source: result.Source{Command: []string{"osubench", "run", "-hosts", f.hosts, "--json", name, "./app", "--key=secret"}}}
		run.Source.Program = run.Source.Command[6:]
		for _, host := range hosts {
			run.Hosts = append(run.Hosts, result.Host{Name: host, Allowed: topo.NewCPUSet(0, 1)})
		}
		drift := max(f.slow, 1) * math.Exp(0.02*random.NormFloat64())
		for i := range launches {
			l := result.Launch{Start: time.Date(2026, 1, 1, f.hour, n, i, 0, time.UTC), WallSeconds: drift * math.Exp(0.03*random.NormFloat64())}
			if random.IntN(20) == 0 {
				l.WallSeconds *= 2
			}
			for rank, host := range hosts {
				l.States = append(l.States, result.HostState{Host: host, Load: &f.load})
				l.Ranks = append(l.Ranks, result.Rank{
					Rank: rank, Host: host, CPUs: topo.NewCPUSet(f.cpu), Origin: result.Origin{File: name},
					Counters: timeline.Counters{Peers: []timeline.Peer{{Rank: (rank + 1) % len(hosts), SentBytes: 1000}}},
				})
			}
			if f.handOff > 0 {
				point := result.Point{Bytes: 8, Value: l.WallSeconds * f.handOff, HandOffMicroseconds: f.handOff}
				l.Series = []result.Series{{Benchmark: "latency", Unit: result.Microseconds, Points: []result.Point{point}}}
			}
			run.Launches = append(run.Launches, l)
		}
		runs = append(runs, run)
	}
	return runs
}

func analyzeVariance(t *testing.T, runs []*result.Run) (*Report, string) {
	t.Helper()
	report, err := Analyze(runs, []Detector{runVariance}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	for _, f := range report.Findings {
		fmt.Fprintln(&text, f.Severity, f.Confidence, f.Summary, f.Evidence, f.Fix)
	}
	return report, text.String()
}

func TestRunVarianceOnSimulatedJobs(t *testing.T) {
	type file = simulatedFile
	const abc, acb = "a,b,c", "a,c,b"
	for _, c := range []struct {
		name  string
		files []file
		warns bool
		says  []string
	}{
		{"alike", []file{{hosts: abc}, {hosts: abc}, {hosts: abc}, {hosts: abc}}, false, nil},
		{"order without effect", []file{{hosts: abc}, {hosts: acb}, {hosts: abc}, {hosts: acb}}, false, nil},
		{"order, once each", []file{{hosts: abc}, {hosts: acb, slow: 1.5}}, true,
			[]string{"suspected", "follows host order: a,c,b is slower than a,b,c", "from a to c, b to a, c to b", "did not take turns"}},
		{"order, in turns", []file{{hosts: abc}, {hosts: acb, slow: 1.2}, {hosts: abc}, {hosts: acb, slow: 1.2}}, true,
			[]string{"observed", "follows host order:", "List the hosts as a,b,c"}},
		{"one host", []file{{hosts: abc}, {hosts: "a,b,x", slow: 1.5}, {hosts: "b,c,d"}, {hosts: "x,c,d", slow: 1.5}, {hosts: "c,d,x", slow: 1.5}}, true,
			[]string{"follows host x:", "Leave out x"}},
		{"binding", []file{{hosts: abc}, {hosts: abc, cpu: 1, slow: 1.5}}, true, []string{"follows binding: 1:1:1 is slower than 0:0:0"}},
		{"order and binding together", []file{{hosts: abc}, {hosts: acb, cpu: 1, slow: 1.5}}, true,
			[]string{"host order or binding, which these runs cannot tell apart", "with host order a,c,b but with binding 0:0:0"}},
		{"time of day", []file{{hosts: abc, hour: 2}, {hosts: abc, hour: 14, slow: 1.5}, {hosts: abc, hour: 24 + 3}, {hosts: abc, hour: 24 + 15, slow: 1.5}}, true,
			[]string{"follows the time of day: 14:00 to 15:59 is slower"}},
		{"load", []file{{hosts: abc}, {hosts: abc, load: 5, slow: 1.5}, {hosts: abc}}, true, []string{"follows other load"}},
		{"nothing recorded", []file{{hosts: abc}, {hosts: abc, slow: 1.5}}, true, []string{"follows nothing that was recorded"}},
		{"nothing recorded, on one host", []file{{hosts: "a,a"}, {hosts: "a,a", slow: 3}}, false, []string{"really differ", "a move of its cores"}},
		{"machine state", []file{{hosts: "a,a", handOff: 0.04}, {hosts: "a,a", handOff: 0.2}}, false, []string{"follows the machine's state"}},
		{"binding beside machine state", []file{{hosts: "a,a", handOff: 0.2}, {hosts: "a,a", handOff: 0.04}, {hosts: "a,a", handOff: 0.04, cpu: 1, slow: 1.5}}, true,
			[]string{"follows binding", "follows the machine's state"}},
	} {
		right, warned, wrong := 0, 0, ""
		for seed := range *varianceTrials {
			report, text := analyzeVariance(t, simulateFiles(seed, 10, c.files...))
			warned += min(report.Problems(), 1)
			isRight := len(report.Findings) > 0 && report.Problems() > 0 == c.warns
			for _, phrase := range c.says {
				isRight = isRight && strings.Contains(text, phrase)
			}
			if isRight {
				right++
			} else {
				wrong = text
			}
		}
		t.Logf("%-30s right in %d and warned in %d of %d", c.name, right, warned, *varianceTrials)
		if 10*right < 9**varianceTrials || !c.warns && 50*warned > *varianceTrials {
			t.Errorf("%s: want %q, got the like of: %s", c.name, c.says, wrong)
		}
	}
}

func TestRunVarianceSaysWhatItCouldSee(t *testing.T) {
	fast, slow := simulatedFile{hosts: "a,b"}, simulatedFile{hosts: "b,a", slow: 3}
	report, text := analyzeVariance(t, simulateFiles(1, 1, fast, slow))
	if report.Problems() > 0 || len(report.NotChecked) != 1 || !strings.Contains(text, "Cannot tell") || !strings.Contains(text, "--launches 10") {
		t.Errorf("one launch a file gave %v: %s", report.NotChecked, text)
	}
	if _, text = analyzeVariance(t, simulateFiles(1, 1, fast, slow, fast, slow, fast, slow, fast, slow, fast, slow)); !strings.Contains(text, "warning observed") {
		t.Errorf("ten single launches in turn gave: %s", text)
	}
	report, text = analyzeVariance(t, simulateFiles(1, 5, fast, fast))
	if !strings.Contains(text, "do not differ beyond chance. A difference of about") {
		t.Errorf("like runs gave: %s", text)
	}
	if strings.Contains(report.Exhibits[0].Head().Title+text, "secret") {
		t.Errorf("a program's arguments are in the report: %s", report.Exhibits[0].Head().Title)
	}
	if table, ok := report.Exhibits[1].(*exhibit.Table); !ok || len(table.Rows) != 2 || table.Rows[1][0] != "1.json" || table.Rows[1][1] != "5" {
		t.Errorf("the launches by group are %v", report.Exhibits[1])
	}
}

func TestRunVarianceComparesOnlyOneJob(t *testing.T) {
	two := func() []*result.Run {
		return simulateFiles(1, 10, simulatedFile{hosts: "a,b"}, simulatedFile{hosts: "a,b", slow: 3})
	}
	otherInput, failed := two(), two()
	otherInput[1].Source.Program = append(otherInput[1].Source.Program, "big.dat")
	for i := range failed[1].Launches {
		failed[1].Launches[i].Failure = "rank 1 exited"
	}
	for name, runs := range map[string][]*result.Run{
		"one file":        two()[:1],
		"a copy":          {two()[0], two()[0]},
		"other arguments": otherInput,
		"a failure":       failed,
		"more ranks":      simulateFiles(1, 10, simulatedFile{hosts: "a,b"}, simulatedFile{hosts: "a,b,c", slow: 3}),
	} {
		if report, text := analyzeVariance(t, runs); text != "" || len(report.Checked)+len(report.NotChecked)+len(report.Exhibits) > 0 {
			t.Errorf("%s gave %+v", name, report)
		}
	}
}

func BenchmarkRunVarianceOfManyHosts(b *testing.B) {
	random, files := rand.New(rand.NewPCG(1, 1)), make([]simulatedFile, 20)
	for i := range files {
		files[i].hosts, files[i].slow = strings.ReplaceAll(strings.Trim(fmt.Sprint(random.Perm(1024)[:512]), "[]"), " ", ","), float64(1+i%2)
	}
	runs := simulateFiles(1, 10, files...)
	for b.Loop() {
		runVariance.Run(&Pass{Runs: runs})
	}
}
