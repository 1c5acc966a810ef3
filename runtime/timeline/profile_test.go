package timeline

import (
	"slices"
	"testing"
	"time"
)

func TestProfileOutlastsTheTrace(t *testing.T) {
	const messages = 1_000_000
	r := NewRecorder(8)
	for i := range time.Duration(messages) {
		r.profiler.add(&Event{Call: "Send", Peer: 3, Start: 100 * i, Duration: 10})
	}
	p := r.Profile()
	if want := []Call{{"Send", 3, messages, 10 * messages}}; !slices.Equal(p.Calls, want) {
		t.Errorf("calls are %v, want %v", p.Calls, want)
	}
	samples := p.Sent[0].Samples
	if len(samples) > 500 || samples[0].Messages != 1 || samples[len(samples)-1].Messages != messages {
		t.Fatalf("%d samples, from %v to %v", len(samples), samples[0], samples[len(samples)-1])
	}
	for i, s := range samples[1:] {
		if last := samples[i].Messages; s.Messages > last+last/sampleGrowth+1 {
			t.Errorf("no sample between messages %d and %d", last, s.Messages)
		}
	}
}

func TestWaitAllHasAPeerOnlyAfterSendsToOne(t *testing.T) {
	for _, c := range []struct {
		before []Event
		want   int
	}{
		{[]Event{{Call: "Isend", Peer: 2}, {Call: "Recv", Peer: 1}, {Call: "Isend", Peer: 2}}, 2},
		{[]Event{{Call: "Isend", Peer: 2}, {Call: "Isend", Peer: 1}}, -1},
		{[]Event{{Call: "Irecv", Peer: 2}, {Call: "Isend", Peer: 2}}, -1},
		{[]Event{{Call: "Isend", Peer: 2}, {Call: "Ibarrier", Peer: -1}}, -1},
	} {
		r := NewRecorder(1)
		for _, e := range append(c.before, Event{Call: "WaitAll", Peer: -1, Duration: 1}) {
			r.profiler.add(&e)
		}
		if got := r.Profile().Calls[0]; got.Peer != c.want {
			t.Errorf("after %v: %v, want peer %d", c.before, got, c.want)
		}
	}
}
