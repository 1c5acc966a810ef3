package timeline

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"time"
)

// traceEvent is an entry of the Trace Event Format. Its times are microseconds.
type traceEvent struct {
	Name     string    `json:"name"`
	Phase    string    `json:"ph"`
	Process  int       `json:"pid"`
	Thread   int       `json:"tid"`
	Start    float64   `json:"ts"`
	Duration float64   `json:"dur,omitempty"`
	Args     traceArgs `json:"args,omitzero"`
}

type traceArgs struct {
	Name  string `json:"name,omitempty"`
	Peer  *int32 `json:"peer,omitempty"`
	Tag   *int32 `json:"tag,omitempty"`
	Bytes int64  `json:"bytes,omitempty"`
}

// ReportsKey is the member of a trace file that lists the ranks' reports, without their events. Viewers pass over it.
const ReportsKey = "osubenchRanks"

// WriteTrace writes the ranks' traces as JSON that Perfetto and chrome://tracing open, a process for each rank.
func WriteTrace(w io.Writer, reports []Report) error {
	reports = slices.DeleteFunc(slices.Clone(reports), func(r Report) bool { return r.Trace == nil })
	var origin time.Time
	for _, r := range reports {
		if origin.IsZero() || r.Trace.Start.Before(origin) {
			origin = r.Trace.Start
		}
	}
	out, separator := bufio.NewWriter(w), ""
	encoder := json.NewEncoder(out)
	// The writer keeps its first error for Flush.
	emit := func(e traceEvent) {
		_, _ = out.WriteString(separator)
		_ = encoder.Encode(e)
		separator = ","
	}
	_, _ = out.WriteString(`{"displayTimeUnit":"ns","traceEvents":[` + "\n")
	for i, r := range reports {
		emitRank(emit, r, origin)
		reports[i].Trace = nil
	}
	_, _ = fmt.Fprintf(out, "],%q:", ReportsKey)
	_ = encoder.Encode(reports)
	_, _ = out.WriteString("}\n")
	return out.Flush()
}

func emitRank(emit func(traceEvent), r Report, origin time.Time) {
	// Viewers take process 0 for the kernel's idle task.
	process := r.Rank + 1
	name := fmt.Sprintf("rank %d on %s", r.Rank, r.Host)
	if r.Trace.Dropped > 0 {
		name += fmt.Sprintf(" (%d earlier calls dropped)", r.Trace.Dropped)
	}
	emit(traceEvent{Name: "process_name", Phase: "M", Process: process, Args: traceArgs{Name: name}})

	events := slices.SortedStableFunc(slices.Values(r.Trace.Events), func(a, b Event) int { return cmp.Compare(a.Start, b.Start) })
	var laneEnds []time.Duration // calls of several goroutines overlap, which one lane cannot show
	for _, e := range events {
		lane := slices.IndexFunc(laneEnds, func(end time.Duration) bool { return end <= e.Start })
		if lane < 0 {
			lane, laneEnds = len(laneEnds), append(laneEnds, 0)
		}
		laneEnds[lane] = e.Start + e.Duration
		emit(traceEvent{
			Name: e.Call, Phase: "X", Process: process, Thread: lane + 1,
			Start: microseconds(r.Trace.Start.Sub(origin) + e.Start), Duration: microseconds(max(e.Duration, 1)),
			Args: traceArgs{Peer: known(e.Peer), Tag: known(e.Tag), Bytes: e.Bytes},
		})
	}
}

func microseconds(d time.Duration) float64 { return float64(d) / 1e3 }

func known(n int32) *int32 {
	if n < 0 {
		return nil
	}
	return &n
}
