package analysis

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"example.com/osubench/analysis/exhibit"
	"example.com/osubench/benchmarks/result"
	"example.com/osubench/runtime/timeline"
)

// showPressure draws the stream to a slow receiver or of a flood, and says where the ranks' time went.
func showPressure(p *Pass) (exhibits []exhibit.Exhibit) {
	for _, run := range streamRuns(p) {
		verdict := judgePressure(run)
		s, title := verdict.table, "Throughput of a sender of the flood"
		if len(verdict.receivers) > 0 {
			r := verdict.receivers[0]
			s, title = r.stream, fmt.Sprintf("Messages from rank %d to rank %d", r.senders[0].rank.Rank, r.rank.Rank)
		} else if s.sent == nil {
			s.sent = floodThroughput(verdict.launch)
		}
		if p.Pictures && len(s.sent) > 2 {
			exhibits = append(exhibits, drawStream(s, title))
		}
		traced := slices.ContainsFunc(verdict.launch.Ranks, func(r result.Rank) bool { return r.Profile != nil })
		if traced || len(verdict.receivers) > 0 {
			exhibits = append(exhibits, tabulateTime(verdict, traced))
		}
	}
	return exhibits
}

func drawStream(s stream, title string) *exhibit.Lines {
	// A buffer frees its room in batches, and a rate over fewer messages than these would show only that.
	const leastMessages, leastGrowth = 16, 0.5
	rate, turn := exhibit.Series{Name: "sent"}, s.sent.upTo(s.drop.messages)
	for from, i := s.sent[0], 1; i < len(s.sent); i++ {
		if at := s.sent[i]; at.messages-from.messages >= max(leastMessages, leastGrowth*from.messages) || i == turn || i == len(s.sent)-1 {
			if from.seconds > 0 {
				rate.Points = append(rate.Points, exhibit.Point{X: from.seconds, Y: at.rateSince(from)})
			}
			rate.Points, from = append(rate.Points, exhibit.Point{X: at.seconds, Y: at.rateSince(from)}), at
		}
	}
	lines := &exhibit.Lines{
		Heading: exhibit.Heading{Title: title, Caption: "Sends return at once until a buffer fills, and then at the receiver's pace."},
		X:       exhibit.Axis{Label: "Time since the first message", Unit: exhibit.Seconds, Log: true},
		Panels:  []exhibit.Panel{{Y: exhibit.Axis{Label: "Throughput", Unit: exhibit.MessagesPerSecond, Log: true}, Series: []exhibit.Series{rate}}},
	}
	if depths := s.depths(); depths != nil {
		depth := exhibit.Series{Name: "sent and not yet received"}
		for _, d := range depths {
			if d.seconds >= rate.Points[0].X {
				depth.Points = append(depth.Points, exhibit.Point{X: d.seconds, Y: d.messages})
			}
		}
		lines.Caption += " The depth is estimated from samples at both ends."
		lines.Panels = append(lines.Panels, exhibit.Panel{Y: exhibit.Axis{Label: "Queue depth (messages)"}, Series: []exhibit.Series{depth}})
	} else {
		lines.Caption += " Queue depth needs a timeline (--trace) of ranks on one host."
	}
	if s.dropped {
		lines.Marks = []exhibit.Mark{{At: s.drop.seconds, Label: fmt.Sprintf("drop at message %.0f", s.drop.messages)}}
	}
	return lines
}

// The table of time shows so many ranks, and so many calls of each.
const maxTimedRanks, maxTimedCalls = 12, 4

func tabulateTime(verdict pressure, traced bool) *exhibit.Table {
	table := &exhibit.Table{
		Heading: exhibit.Heading{Title: "Time by rank, call and peer", Caption: "It covers the whole run, and each rank's longest totals."},
		Columns: []exhibit.Column{
			{Name: "Rank", Numeric: true}, {Name: "Call"}, {Name: "Peer", Numeric: true},
			{Name: "Calls", Numeric: true}, {Name: "Time", Numeric: true}, {Name: "Share", Numeric: true},
		},
	}
	if !traced {
		table.Caption = "Counters show only waits. For the time in each call, record a timeline with --trace."
	}
	ranks := ranksWorthTiming(verdict)
	if left := len(verdict.launch.Ranks) - len(ranks); left > 0 {
		table.Caption += fmt.Sprintf(" The %d ranks that waited least are left out.", left)
	}
	for _, rank := range ranks {
		calls, rest, elapsed := waitsOf(rank), "not waiting", rank.Counters.Elapsed
		if rank.Profile != nil {
			calls, rest, elapsed = rank.Profile.Calls, "outside the runtime", rank.Profile.Elapsed
		}
		remainder := timeline.Call{Name: rest, Peer: -1, Time: elapsed}
		for _, call := range calls {
			remainder.Time = max(remainder.Time-call.Time, 0) // goroutines may wait at once
		}
		for _, call := range append(slices.Clone(calls[:min(len(calls), maxTimedCalls)]), remainder) {
			if elapsed > 0 && (call.Time >= elapsed/1000 || call == remainder) {
				table.Rows = append(table.Rows, timeRow(rank.Rank, call, elapsed))
			}
		}
	}
	return table
}

func timeRow(rank int, call timeline.Call, elapsed time.Duration) []string {
	row := []string{strconv.Itoa(rank), call.Name, "", "", spellSeconds(call.Time.Seconds()), percentOf(call.Time.Seconds(), elapsed.Seconds())}
	if call.Peer >= 0 {
		row[2] = strconv.Itoa(call.Peer)
	}
	if call.Count > 0 {
		row[3] = strconv.FormatInt(call.Count, 10)
	}
	return row
}

// ranksWorthTiming returns the slowest receiver and the ranks that waited most, in order of rank.
func ranksWorthTiming(verdict pressure) []result.Rank {
	weight := func(r result.Rank) time.Duration {
		if len(verdict.receivers) > 0 && r.Rank == verdict.receivers[0].rank.Rank {
			return math.MaxInt64
		}
		return r.Counters.Blocked
	}
	ranks := slices.SortedStableFunc(slices.Values(verdict.launch.Ranks), func(a, b result.Rank) int { return cmp.Compare(weight(b), weight(a)) })
	return slices.SortedFunc(slices.Values(ranks[:min(len(ranks), maxTimedRanks)]), func(a, b result.Rank) int { return a.Rank - b.Rank })
}

// waitsOf gives a rank's counters the form of a profile's calls.
func waitsOf(rank result.Rank) (waits []timeline.Call) {
	other := rank.Counters.Blocked
	for _, peer := range rank.Counters.Peers {
		held := peer.ChannelHold.Blocked + peer.CreditHold.Blocked
		waits = append(waits, timeline.Call{Name: "waiting for room", Peer: peer.Rank, Time: held}, timeline.Call{Name: "waiting", Peer: peer.Rank, Time: peer.Blocked - held})
		other -= peer.Blocked
	}
	waits = append(waits, timeline.Call{Name: "waiting", Peer: -1, Time: other})
	slices.SortStableFunc(waits, func(a, b timeline.Call) int { return cmp.Compare(b.Time, a.Time) })
	return waits
}
