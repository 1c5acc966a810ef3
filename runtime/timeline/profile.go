package timeline

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// A Profile sums up all of a rank's calls, those that its [Trace] had no room for too.
type Profile struct {
	// Start is when the rank joined the job. Times are measured from it.
	Start   time.Time     `json:"start"`
	Elapsed time.Duration `json:"elapsed_ns"`
	// Calls has the longest total first.
	Calls []Call `json:"calls,omitempty"`
	// Sent has the flows that took most time, and Received those with most messages: [MaxFlows] of each.
	Sent     []Flow `json:"sent,omitempty"`
	Received []Flow `json:"received,omitempty"`
}

// MaxFlows keeps the profiles of a job in proportion to its ranks.
const MaxFlows = 8

// A Call totals the calls of one name and peer.
type Call struct {
	Name string `json:"name"`
	// Peer is negative for none. A WaitAll after sends to one rank, and nothing else, has that rank.
	Peer  int           `json:"peer"`
	Count int64         `json:"count"`
	Time  time.Duration `json:"time_ns"`
}

// Sends reports whether the calls' time went into sending to their peer.
func (c Call) Sends() bool { return c.Peer >= 0 && (isSend(c.Name) || c.Name == "WaitAll") }

func isSend(call string) bool {
	return call == "Send" || call == "Ssend" || call == "Isend" || call == "Issend"
}

func isReceive(call string) bool { return call == "Recv" || call == "Irecv" }

// A Flow follows the sends to one peer, or the receives from it.
type Flow struct {
	Peer int `json:"peer"`
	// Samples start with the first message and end with the last.
	Samples []Sample `json:"samples"`
}

// A Sample is taken as a call returns. InRuntime is the time in all of the rank's calls so far.
type Sample struct {
	At        time.Duration `json:"at_ns"`
	Messages  int64         `json:"messages"`
	InRuntime time.Duration `json:"in_runtime_ns"`
}

// A flow is sampled whenever its count or its age has grown by one part in sampleGrowth.
// So a change shows whether it comes after a hundred messages or an hour, in a few hundred samples.
// The counts are the same for all flows, so both ends time the same messages.
const sampleGrowth = 16

type flowLog struct {
	Flow
	latest, due Sample
}

func (f *flowLog) count(at, inRuntime time.Duration) {
	f.latest = Sample{at, f.latest.Messages + 1, inRuntime}
	if f.latest.Messages > f.due.Messages {
		f.due.Messages = f.latest.Messages + f.latest.Messages/sampleGrowth
	} else if at <= f.due.At {
		return
	}
	f.Samples = append(f.Samples, f.latest)
	f.due.At = at + (at-f.Samples[0].At)/sampleGrowth
}

func (f *flowLog) snapshot() Flow {
	return Flow{f.Peer, slices.Compact(append(slices.Clone(f.Samples), f.latest))}
}

type callKey struct {
	name string
	peer int32
}

// A callLog has a flow if its calls are sends or receives.
type callLog struct {
	Call
	flow *flowLog
}

// The values of [profiler.awaited] that are no rank.
const (
	nobody  = -1
	several = -2
)

type profiler struct {
	calls          map[callKey]*callLog
	sent, received map[int]*flowLog
	// recent spares a run of like calls the map.
	recent    *callLog
	inRuntime time.Duration
	// awaited is the rank that all non-blocking calls since the last WaitAll have sent to.
	awaited int32
}

func newProfiler() profiler {
	return profiler{calls: map[callKey]*callLog{}, sent: map[int]*flowLog{}, received: map[int]*flowLog{}, recent: &callLog{}, awaited: nobody}
}

func (p *profiler) add(e *Event) {
	peer := e.Peer
	switch {
	case e.Call == "WaitAll":
		peer, p.awaited = max(p.awaited, nobody), nobody
	case e.Call == "" || e.Call[0] != 'I' || e.Call == "Iprobe":
	case isSend(e.Call) && (p.awaited == nobody || p.awaited == peer):
		p.awaited = peer
	default:
		p.awaited = several
	}
	if p.recent.Name != e.Call || p.recent.Peer != int(peer) {
		p.recent = p.logOf(callKey{e.Call, peer})
	}
	log := p.recent
	log.Count++
	log.Time += e.Duration
	if p.inRuntime += e.Duration; log.flow != nil {
		log.flow.count(e.Start+e.Duration, p.inRuntime)
	}
}

func (p *profiler) logOf(key callKey) *callLog {
	if log := p.calls[key]; log != nil {
		return log
	}
	log := &callLog{Call: Call{Name: key.name, Peer: int(key.peer)}}
	p.calls[key] = log
	flows := p.received
	if isSend(key.name) {
		flows = p.sent
	}
	if log.Peer >= 0 && (isSend(key.name) || isReceive(key.name)) {
		if flows[log.Peer] == nil {
			flows[log.Peer] = &flowLog{Flow: Flow{Peer: log.Peer}}
		}
		log.flow = flows[log.Peer]
	}
	return log
}

// Profile sums up the events so far.
func (r *Recorder) Profile() *Profile {
	profile, sending := &Profile{Start: r.start, Elapsed: r.Now()}, map[int]int64{}
	for _, log := range r.profiler.calls {
		if profile.Calls = append(profile.Calls, log.Call); log.Sends() {
			sending[log.Peer] += int64(log.Time)
		}
	}
	slices.SortFunc(profile.Calls, func(a, b Call) int {
		return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(a.Name, b.Name), a.Peer-b.Peer)
	})
	profile.Sent = heaviest(r.profiler.sent, func(f *flowLog) int64 { return sending[f.Peer] })
	profile.Received = heaviest(r.profiler.received, func(f *flowLog) int64 { return f.latest.Messages })
	return profile
}

func heaviest(logs map[int]*flowLog, weight func(*flowLog) int64) (flows []Flow) {
	sorted := slices.SortedFunc(maps.Values(logs), func(a, b *flowLog) int { return cmp.Or(cmp.Compare(weight(b), weight(a)), a.Peer-b.Peer) })
	for _, log := range sorted[:min(len(sorted), MaxFlows)] {
		flows = append(flows, log.snapshot())
	}
	return flows
}
