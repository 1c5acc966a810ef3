package analysis

import (
	"math"
	"testing"
	"time"

	"example.com/osubench/benchmarks/result"
	"example.com/osubench/runtime/timeline"
	"example.com/osubench/runtime/topo"
)

func pressureSeverity(t *testing.T, launch result.Launch) Severity {
	t.Helper()
	report, err := Analyze([]*result.Run{{Launches: []result.Launch{launch}}}, Backpressure.Detectors(), Options{Pictures: true})
	if err != nil {
		t.Fatal(err)
	}
	if len(report.Findings) == 0 {
		return ""
	}
	return report.Findings[0].Severity
}

func TestDropIsFoundEarlyOrLateInALongRun(t *testing.T) {
	for _, turn := range []float64{300, 5e6} {
		// The slow rate halves near the end, which is more messages' worth of change than an early drop.
		curve, at := throughput{{0, 1}}, headway{0, 1}
		for at.messages < 1e7 {
			rate, step := 4e7, math.Ceil(at.messages/16)
			if at.messages > 8e6 {
				rate = 5e5
			} else if at.messages >= turn {
				rate = 1e6
			}
			at = headway{at.seconds + step/rate, at.messages + step}
			curve = curve.with(at)
		}
		if d, found := curve.drop(300); !found || math.Abs(d.messages/turn-1) > 0.07 || d.before < 3e7 || d.after > 1e6 {
			t.Errorf("turn at %v: got %+v", turn, d)
		}
	}
}

func TestOnlyAReceiverOutsideTheRuntimeIsSlow(t *testing.T) {
	for name, c := range map[string]struct {
		change func(receiver *result.Rank, from *timeline.Peer)
		want   Severity
	}{
		"slow":              {func(*result.Rank, *timeline.Peer) {}, Error},
		"waiting itself":    {func(r *result.Rank, _ *timeline.Peer) { r.Counters.Blocked = 800 * time.Millisecond }, ""},
		"busy copying":      {func(_ *result.Rank, p *timeline.Peer) { p.ReceivedBytes = 4e9 }, ""},
		"busy matching":     {func(_ *result.Rank, p *timeline.Peer) { p.ReceivedMessages = 5e6 }, ""},
		"on a CPU with one": {func(r *result.Rank, _ *timeline.Peer) { r.CPUs = topo.NewCPUSet(1) }, ""},
	} {
		from := []timeline.Peer{{Rank: 1, ReceivedMessages: 1.6e6}}
		to := []timeline.Peer{{Rank: 0, SentMessages: 1.6e6, FirstChannelFull: 300, ChannelHold: timeline.Hold{Blocked: 900 * time.Millisecond}}}
		ranks := []result.Rank{
			{Rank: 0, CPUs: topo.NewCPUSet(0), Counters: timeline.Counters{Elapsed: time.Second, Peers: from}},
			{Rank: 1, CPUs: topo.NewCPUSet(1), Counters: timeline.Counters{Elapsed: time.Second, Peers: to}},
		}
		c.change(&ranks[0], &from[0])
		if got := pressureSeverity(t, result.Launch{Ranks: ranks}); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestPressureInAWatch(t *testing.T) {
	full := func(stalled, kernel float64, drained int64) result.Watch {
		return result.Watch{Backlogs: []result.Backlog{{From: 1, Seconds: 2, StalledSeconds: stalled, KernelSeconds: kernel, DrainedBytes: drained}}}
	}
	grown := func(rank, steps int, ongoing bool) result.Growth {
		return result.Growth{Rank: rank, Seconds: 2, Steps: steps, Bytes: 100 << 20, Ongoing: ongoing}
	}
	for name, c := range map[string]struct {
		watch result.Watch
		want  Severity
	}{
		"slow reader":      {full(1.9, 0.02, 1e7), Error},
		"slow link":        {full(0, 0.02, 1e7), ""},
		"busy reading":     {full(1.9, 1, 1e7), ""},
		"fast stream":      {full(1.9, 0.02, 4e9), ""},
		"one rank grows":   {result.Watch{Growth: []result.Growth{grown(0, 4, true)}}, Warning},
		"one rank grew":    {result.Watch{Growth: []result.Growth{grown(0, 4, false)}}, Info},
		"one allocation":   {result.Watch{Growth: []result.Growth{grown(0, 1, true)}}, ""},
		"ranks grow alike": {result.Watch{Growth: []result.Growth{grown(0, 4, true), grown(1, 4, true)}}, ""},
	} {
		if got := pressureSeverity(t, result.Launch{WallSeconds: 2, Ranks: []result.Rank{{Rank: 0}, {Rank: 1}}, Watch: &c.watch}); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
