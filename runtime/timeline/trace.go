package timeline

import (
	"slices"
	"time"
)

// An Event is one call into the runtime.
type Event struct {
	Call string `json:"c"`
	// Start is measured from [Trace.Start].
	Start    time.Duration `json:"s"`
	Duration time.Duration `json:"d"`
	// Peer is a rank of the job. It and Tag are negative where the call has none, or a wildcard.
	Peer  int32 `json:"p"`
	Tag   int32 `json:"t"`
	Bytes int64 `json:"b,omitempty"`
}

// A Trace is a rank's latest events, in the order they ended.
type Trace struct {
	Start time.Time `json:"start"`
	// Dropped counts the earlier events that there was no room for.
	Dropped int     `json:"dropped,omitempty"`
	Events  []Event `json:"events"`
}

// A Recorder keeps the latest events in a fixed amount of memory, and a profile of them all.
type Recorder struct {
	start    time.Time
	events   []Event
	total    int
	profiler profiler
}

// NewRecorder returns a recorder with room for so many events.
func NewRecorder(capacity int) *Recorder {
	return &Recorder{start: time.Now(), events: make([]Event, capacity), profiler: newProfiler()}
}

// Now returns the time to put in [Event.Start].
func (r *Recorder) Now() time.Duration { return time.Since(r.start) }

// Add records an event that ends now.
func (r *Recorder) Add(e Event) {
	e.Duration = r.Now() - e.Start
	r.events[r.total%len(r.events)] = e
	r.total++
	r.profiler.add(&e)
}

// Trace returns a copy of what has been recorded.
func (r *Recorder) Trace() *Trace {
	next := r.total % len(r.events)
	if r.total < len(r.events) {
		return &Trace{Start: r.start, Events: slices.Clone(r.events[:next])}
	}
	return &Trace{Start: r.start, Dropped: r.total - len(r.events), Events: slices.Concat(r.events[next:], r.events[:next])}
}
