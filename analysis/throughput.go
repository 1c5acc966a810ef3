package analysis

import (
	"math"
	"slices"
	"sort"

	"example.com/osubench/benchmarks/result"
	"example.com/osubench/runtime/timeline"
)

// A headway is how many messages had passed after so many seconds.
type headway struct{ seconds, messages float64 }

func (h headway) rateSince(earlier headway) float64 {
	return (h.messages - earlier.messages) / (h.seconds - earlier.seconds)
}

// A throughput follows one stream of messages. Both its times and its counts rise.
type throughput []headway

// with leaves out a point that does not rise, as a rounded or damaged one may not.
func (t throughput) with(h headway) throughput {
	if len(t) > 0 && (h.seconds <= t.end().seconds || h.messages <= t.end().messages) {
		return t
	}
	return append(t, h)
}

func (t throughput) end() headway { return t[len(t)-1] }

// messagesAt interpolates between the points.
func (t throughput) messagesAt(seconds float64) float64 {
	switch i := sort.Search(len(t), func(i int) bool { return t[i].seconds > seconds }); i {
	case 0:
		return 0
	case len(t):
		return t.end().messages
	default:
		return t[i-1].messages + t[i].rateSince(t[i-1])*(seconds-t[i-1].seconds)
	}
}

// floodOf returns an empty table for a launch of anything else.
func floodOf(launch *result.Launch) result.Series {
	if i := slices.IndexFunc(launch.Series, func(s result.Series) bool { return s.Benchmark == result.Flood }); i >= 0 {
		return launch.Series[i]
	}
	return result.Series{}
}

// floodThroughput is that of the average sender of a launch of flood, or nil.
func floodThroughput(launch *result.Launch) (t throughput) {
	// A printed rate has more digits than the time beside it.
	var at headway
	for _, row := range floodOf(launch).Points {
		if messages := row.Figures[result.FloodMessages]; row.Value > 0 && messages > at.messages {
			at = headway{at.seconds + (messages-at.messages)/row.Value, messages}
			t = t.with(at)
		}
	}
	return t
}

// flowWith returns the samples of the flow with a peer, or nil.
func flowWith(flows []timeline.Flow, peer int) []timeline.Sample {
	if i := slices.IndexFunc(flows, func(f timeline.Flow) bool { return f.Peer == peer }); i >= 0 {
		return flows[i].Samples
	}
	return nil
}

// sampledThroughput moves the samples' times by offset.
func sampledThroughput(samples []timeline.Sample, offset float64) (t throughput) {
	for _, s := range samples {
		t = t.with(headway{s.At.Seconds() + offset, float64(s.Messages)})
	}
	return t
}

// A rateDrop is where a throughput fell for good. Rates are in messages a second, and 0 if unknown.
type rateDrop struct {
	headway
	before, after float64
}

// leastDrop keeps a change of load late in a long run from outweighing a drop after its first few hundred messages.
const leastDrop = 3

// upTo returns the index of the last point with no more than so many messages, or 0.
func (t throughput) upTo(messages float64) int {
	return max(sort.Search(len(t), func(i int) bool { return t[i].messages > messages })-1, 0)
}

// drop splits t where two steady rates explain it best, which is the likeliest change point of a Poisson
// process. filled is the first message that found a buffer full, or 0. What came long before it is ignored,
// such as a pause after a first greeting, and a split near it is moved onto it.
func (t throughput) drop(filled float64) (best rateDrop, found bool) {
	start, likeliest := t.upTo(filled/2), math.Inf(-1)
	for i := start + 1; i < len(t)-1; i++ {
		d := rateDrop{t[i], t[i].rateSince(t[start]), t.end().rateSince(t[i])}
		likelihood := (d.messages-t[start].messages)*math.Log(d.before) + (t.end().messages-d.messages)*math.Log(d.after)
		if d.before >= leastDrop*d.after && likelihood > likeliest {
			best, likeliest, found = d, likelihood, true
		}
	}
	if last := t.upTo(min(filled, best.messages)); found && filled/2 <= best.messages && best.messages <= 2*filled && start < last {
		before := t[last].rateSince(t[start])
		at := headway{t[last].seconds + (filled-t[last].messages)/before, filled}
		if d := (rateDrop{at, before, t.end().rateSince(at)}); d.after > 0 && d.before >= leastDrop*d.after {
			return d, true
		}
	}
	return best, found
}
