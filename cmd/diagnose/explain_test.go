package main

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.com/osubench/analysis"
	"example.com/osubench/benchmarks/result"
)

var everyPeer = flag.Bool("every-peer", false, "explain jobs of all the MPIs that are installed, and not only of Open MPI")

const explainJSON = "diagnose explain --format json --budget 100s -- "

func outcomes(report analysis.Report, want analysis.Outcome) (findings []string) {
	for _, e := range report.Explanation.Experiments {
		if e.Outcome == want {
			findings = append(findings, e.Finding)
		}
	}
	return findings
}

// expectBothProven is for a job with its ranks on one CPU and shared memory off.
func expectBothProven(t *testing.T, report analysis.Report) {
	t.Helper()
	want := []string{"duplicate-binding", "missing-shm"}
	if got := outcomes(report, analysis.OutcomeProven); !slices.Equal(got, want) {
		t.Fatalf("proved %q, want %q", got, want)
	}
	for _, f := range report.Findings[:2] {
		if f.Confidence != analysis.Proven || f.Speedup == nil || f.Speedup.Low <= 1 {
			t.Errorf("%s is %s, with the speedup %v", f.ID, f.Confidence, f.Speedup)
		}
	}
	for _, text := range []string{"Both ranks ran on CPU", "Rebinding made the job", "Restoring shared memory made", "fixing both made", "Fix: "} {
		if !strings.Contains(report.Verdict, text) {
			t.Errorf("the verdict lacks %q", text)
		}
	}
}

func TestExplainPeers(t *testing.T) {
	for _, p := range peers {
		if p.tool != result.ToolOpenMPI && !*everyPeer {
			continue
		}
		t.Run(p.tool, func(t *testing.T) {
			in, err := p.install(t)
			if err != nil {
				t.Skip(err)
			}
			expectBothProven(t, isolated(t, fmt.Sprintf("%s %s %s %s %s -np 2 taskset -c $CPU0 %s 0.2 best",
				in.env, in.unbound, in.shmOff, explainJSON, in.launcher, in.program)))
		})
	}
}

func TestExplainOsubench(t *testing.T) {
	in := installOsubench(t)
	osubench, _, _ := strings.Cut(in.launcher, " ")

	// Each run must get the same input, and no run may touch the user's files.
	t.Run("faults in a script", func(t *testing.T) {
		report := isolated(t, `mkdir saved; echo mine >saved/file; echo mine >run.json
cat >job <<'END'
#!/bin/sh
read seconds || exit
export OSUBENCH_SHM=off SECRET=hunter2
`+osubench+` run -np 2 --json run.json --checkpoint saved --restart --cpu-map $CPU0:$CPU0 pingpong $seconds best
END
chmod +x job; before=$(cat job run.json saved/*; ls -R)
report=$(echo 0.05 | `+explainJSON+`./job)
[ "$before" = "$(cat job run.json saved/*; ls -R)" ] && printf %s "$report"`)
		expectBothProven(t, report)
	})
	t.Run("healthy", func(t *testing.T) {
		report := isolated(t, "taskset -c $CPU0,$CPU1 "+explainJSON+osubench+" latency -m 8:8 -i 100")
		if report.Explanation.Runs != 1 || len(outcomes(report, analysis.OutcomeProven)) > 0 {
			t.Errorf("ran the job %d times: %s", report.Explanation.Runs, report.Verdict)
		}
	})
	t.Run("a change that is undone", func(t *testing.T) {
		report := isolated(t, explainJSON+`sh -c 'name=OSUBENCH_SHM; env $name=off `+osubench+` latency -m 8:8 -i 100'`)
		if got := outcomes(report, analysis.OutcomeNoEffect); !slices.Equal(got, []string{"missing-shm"}) {
			t.Errorf("%q had no effect: %s", got, report.Verdict)
		}
	})
	// The second run sends the interrupt, and would never end. A process of the user's must outlive it, and none of the job's.
	t.Run("interrupted", func(t *testing.T) {
		report := isolated(t, `sleep 100 & bystander=$!
`+explainJSON+`sh -c '[ -e ran ] && { (tail -f /dev/null &); kill -INT $PPID; exec tail -f /dev/null; }
	: >ran; `+osubench+` latency -m 8:8 -i 100 --shm=off' >report
kill $bystander && ! grep -qs '(tail) [^Z]' /proc/[0-9]*/stat && cat report`)
		if !report.Explanation.Interrupted || !slices.Equal(outcomes(report, analysis.OutcomeUndecided), []string{"missing-shm"}) {
			t.Errorf("got %+v", report.Explanation)
		}
	})
}
