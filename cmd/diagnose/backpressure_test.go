package main

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestBackpressure(t *testing.T) {
	bin := t.TempDir() + string(filepath.Separator)
	mustRun(t, "go", "build", "-o", bin, "../osubench", "./testdata/pressure")
	const (
		slow    = "osubench flood -i 3000 --delay 200us "
		overTCP = "osubench flood --delay 200us --shm=off "
		look    = "diagnose backpressure --format json "
	)
	for _, c := range []struct {
		name, script, want string
		mentions           []string
	}{
		{"watched", look + "--out out -- " + slow + "; grep -q 'outside the runtime' out/report.md && ls out/*.png >&2 || echo no exhibits", "backpressure",
			[]string{"Rank 0 is a slow receiver", "Throughput dropped", "shared-memory ring", "median queue", "Rank 1 lost"}},
		{"result file", overTCP + "-m 16000 -i 3000 --json r >&2; " + look + "r", "backpressure", []string{"socket's buffers"}},
		{"timeline alone", slow + "--trace t >&2; " + look + "t", "backpressure", []string{"Throughput dropped", "(t)"}},
		{"timeline and result file", slow + "--trace t --json r >&2; " + look + "t r", "backpressure", []string{"(r)"}},
		{"table", slow + "| sed 's/^/> /' | " + look + "-", "backpressure", []string{"suspected", "stdin:"}},
		{"credit", "osubench run -np 2 --json r pressure credit; " + look + "r", "backpressure", []string{"credit ran out", "510 messages"}},
		{"non-blocking sends", look + "-- osubench run -np 2 pressure window", "backpressure", []string{"first held"}},
		{"sockets of a running job", overTCP + "-m 2000 >&2 & until " + look + "--duration 1s --pid $! >r; [ $? = 1 ]; do sleep 0.2; done; cat r",
			"backpressure", []string{"socket from rank 1 to rank 0"}},

		{"no delay", look + "-- osubench flood --delay 0", "", nil},
		{"bandwidth", look + "-- osubench bw -m 1024:65536 -i 50", "", nil},
		{"synchronous sends", look + "-- " + slow + "--ssend -i 1000", "", nil},
		{"waiting for a reply", look + "-- osubench run -np 2 pressure compute", "", nil},
		{"other input", "osubench plan -np 2 | " + look + "-", "", []string{"a job to watch", "finds its own deadlocks"}},

		{"watched deadlock", look + "-- osubench run -np 2 pressure deadlock", "deadlock", []string{"rank 1 waits in Ssend (peer 0, tag 0)"}},
		{"recorded deadlock", "osubench run -np 2 --json r pressure deadlock; " + look + "r", "deadlock", []string{"rank 1 waits in Ssend", "must not all send first"}},
		{"logged deadlock", "osubench run -np 2 pressure deadlock 2>&1 | sed 's/^/> /' | " + look + "-", "deadlock", []string{"rank 1 waits in Ssend"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			report := isolated(t, "PATH="+bin+":$PATH\n"+c.script)
			var got []string
			for _, f := range report.Findings[:report.Problems()] {
				got = append(got, f.ID)
			}
			if strings.Join(got, " ") != c.want {
				t.Errorf("found %q, want %q", got, c.want)
			}
			for _, text := range c.mentions {
				expectMention(t, report, text)
			}
		})
	}
}
