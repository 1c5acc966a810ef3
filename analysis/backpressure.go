package analysis

import (
	"fmt"
	"slices"

	"example.com/osubench/analysis/stats"
	"example.com/osubench/benchmarks/result"
	"example.com/osubench/internal/words"
	"example.com/osubench/runtime/timeline"
)

var backpressure = Detector{
	Name:    "backpressure",
	Topic:   Backpressure,
	Doc:     "senders wait on a slow receiver",
	Applies: func(p *Pass) bool { return len(streamRuns(p)) > 0 || len(p.watched()) > 0 },
	Needs: func(p *Pass) string {
		if len(streamRuns(p)) > 0 {
			return ""
		}
		return needsOfLivePressure(p)
	},
	Run:  gather(pressureInRecords, fullSockets, growingRanks),
	Show: showPressure,
}

// Senders that lose severeHeldShare of their time have an error, as ranks do that lose it to a quota.
const severeHeldShare = 0.5

const pressureFix = "Make the receiver faster: do less between its receives, or share the messages among more ranks. " +
	"Fewer, larger messages gain time too, where the cost is for each message and not for each byte. " +
	"Synchronous sends (Ssend; flood --ssend) gain none, and nor would a larger buffer: " +
	"they make the pace even from the first message, and keep the queue empty."

func hasCounters(launch *result.Launch) bool {
	return slices.ContainsFunc(launch.Ranks, func(r result.Rank) bool { return r.Counters.Elapsed > 0 })
}

// streamRuns returns the runs with counters or a flood's table. It leaves out a timeline whose launch is in a result file too.
func streamRuns(p *Pass) (runs []*result.Run) {
	type identity struct {
		host  string
		start int64
	}
	fullestFirst := slices.SortedStableFunc(slices.Values(p.Runs), func(a, b *result.Run) int { return len(b.Hosts) - len(a.Hosts) })
	seen := map[identity]bool{}
	for _, run := range fullestFirst {
		adds := false
		for i := range run.Launches {
			launch := &run.Launches[i]
			if len(launch.Ranks) > 0 && launch.Ranks[0].Profile != nil {
				id := identity{launch.Ranks[0].Host, launch.Ranks[0].Profile.Start.UnixNano()}
				if seen[id] {
					continue
				}
				seen[id] = true
			}
			adds = adds || hasCounters(launch) || len(floodThroughput(launch)) > 0
		}
		if adds {
			runs = append(runs, run)
		}
	}
	return runs
}

// A pressure is the verdict on a launch: by its counters or, if it has none, by a flood's table.
type pressure struct {
	launch    *result.Launch
	receivers []slowReceiver
	// table is set if the launch has no counters.
	table stream
	// launches counts those of the run, and affected those with a slow receiver.
	launches, affected int
}

func (p pressure) found() bool { return len(p.receivers) > 0 || p.table.dropped }

// judgePressure returns the first affected launch, if half of them are, and else the first that is not.
func judgePressure(run *result.Run) pressure {
	var affected, spared []pressure
	for i := range run.Launches {
		p := pressure{launch: &run.Launches[i]}
		if hasCounters(p.launch) {
			p.receivers = slowReceivers(run, p.launch)
		} else {
			p.table = followTable(p.launch)
		}
		if p.found() {
			affected = append(affected, p)
		} else {
			spared = append(spared, p)
		}
	}
	if len(affected) < len(spared) {
		return spared[0]
	}
	affected[0].launches, affected[0].affected = len(run.Launches), len(affected)
	return affected[0]
}

// A table cannot show where the receiver was. A healthy flood slows by less than leastTableDrop
// when its channel fills, or to a pace that is still the runtime's own.
const (
	leastTableDrop = 10
	leastTablePace = 2 * secondsPerMessage
)

func followTable(launch *result.Launch) stream {
	s := stream{sent: floodThroughput(launch)}
	senders := max(len(launch.Ranks), floodOf(launch).Ranks, 2) - 1
	if d, found := s.sent.drop(0); found {
		lost := s.sent.end().seconds - s.sent.end().messages/d.before
		s.drop, s.dropped = d, d.before >= leastTableDrop*d.after && 1/(d.after*float64(senders)) >= leastTablePace && lost >= minHeldSeconds
	}
	return s
}

func pressureInRecords(p *Pass) (findings []Finding) {
	for _, run := range streamRuns(p) {
		verdict := judgePressure(run)
		if !verdict.found() {
			continue
		}
		var f Finding
		if len(verdict.receivers) > 0 {
			f = describeSlowReceivers(verdict.receivers)
		} else {
			f = describeTableDrop(verdict.launch, verdict.table)
		}
		if verdict.launches > 1 {
			f.Evidence = append(f.Evidence, fmt.Sprintf("It shows in %d of %d launches; the figures are of the first of them.", verdict.affected, verdict.launches))
		}
		findings = append(findings, f)
	}
	return findings
}

func describeTableDrop(launch *result.Launch, s stream) Finding {
	d, end := s.drop, s.sent.end()
	f := Finding{
		Severity: Warning, Confidence: Suspected, Fix: pressureFix,
		Summary: fmt.Sprintf("The flood's rate fell to 1/%.0f after about %.0f messages, as it does when a buffer fills in front of a slow receiver.",
			d.before/d.after, d.messages),
		Evidence: []string{
			d.describe(fmt.Sprintf("after message %.0f", d.messages)),
			fmt.Sprintf("At the first rate a sender would have taken %s in place of %s.", spellSeconds(end.messages/d.before), spellSeconds(end.seconds)),
			"A table does not show which buffer filled, or where the receiver was: run diagnose backpressure -- osubench flood.",
		},
	}
	if origin := floodOf(launch).Points[0].Origin; origin.File != "" {
		f.Evidence[0] += fmt.Sprintf(" The table starts at %s:%d.", origin.File, origin.Line)
	}
	return f
}

func (d rateDrop) describe(where string) string {
	return fmt.Sprintf("Throughput dropped %s, %s after the first, from %s to %s messages a second.",
		where, spellSeconds(d.seconds), spellRate(d.before), spellRate(d.after))
}

// describeSlowReceivers gives the details of the first, and a line to each other.
func describeSlowReceivers(all []slowReceiver) Finding {
	r := all[0]
	worst := r.senders[0]
	f := Finding{
		Severity: Warning, Confidence: Observed, Fix: pressureFix, Ranks: []int{r.rank.Rank},
		Summary: fmt.Sprintf("Rank %d is a slow receiver: it was outside the runtime while %s waited to send to it, for up to %s of the run.",
			r.rank.Rank, words.Count(len(r.senders), "rank"), percentOf(min(worst.held, worst.elapsed()), worst.elapsed())),
	}
	if _, first := worst.buffer(); first == 0 {
		f.Severity, f.Fix = Info, "Make the receiver faster, or give the senders other work meanwhile with non-blocking sends."
		f.Evidence = []string{"No buffer filled: the sends were synchronous or long, so each waited for its receive."}
	} else {
		if worst.held >= severeHeldShare*worst.elapsed() {
			f.Severity = Error
		}
		f.Evidence = []string{r.describeDrop(), r.describeBuffer()}
	}
	f.Evidence = append(f.Evidence, r.describeWork(), r.describeLoss())
	for _, other := range all[1:] {
		f.Ranks = append(f.Ranks, other.rank.Rank)
		f.Evidence = append(f.Evidence, fmt.Sprintf("Rank %d is slow too. %s", other.rank.Rank, other.describeLoss()))
	}
	slices.Sort(f.Ranks)
	return f
}

func (r slowReceiver) describeDrop() string {
	sender := r.senders[0]
	if r.dropped {
		return r.drop.describe(fmt.Sprintf("at message %.0f from rank %d", r.drop.messages, sender.rank.Rank))
	}
	hold, first := sender.buffer()
	text := fmt.Sprintf("Rank %d was first held at message %d, %s after it started", sender.rank.Rank, first, spellSeconds(hold.FirstAt.Seconds()))
	if hold.LastAt > hold.FirstAt && hold.LastMessage > first {
		text += fmt.Sprintf(", and then sent %s messages a second", spellRate(float64(hold.LastMessage-first)/(hold.LastAt-hold.FirstAt).Seconds()))
	}
	if r.sent == nil {
		return text + ". For the rate before, record a timeline with --trace."
	}
	return text + ". Its calls show no sharp drop in rate."
}

func (r slowReceiver) describeBuffer() string {
	sender := r.senders[0]
	hold, first := sender.buffer()
	size := fmt.Sprintf("messages of %.0f B", float64(sender.to.SentBytes)/float64(max(sender.to.SentMessages, 1)))
	if hold.Capacity > 0 {
		return fmt.Sprintf("The credit ran out: rank %d may hold %s that it has not asked for, and after that each send waits for its receive.",
			r.rank.Rank, words.Count(int(hold.Capacity), "message"))
	}
	channel := "shared-memory ring"
	if sender.to.Transport == timeline.TCP {
		channel = "socket's buffers"
	}
	text := fmt.Sprintf("The channel (the %s) first filled with at most %d %s.", channel, first-1, size)
	var queued []float64
	for _, depth := range r.depths() {
		if r.dropped && r.drop.seconds < depth.seconds {
			queued = append(queued, depth.messages)
		}
	}
	if len(queued) > 0 {
		text += fmt.Sprintf(" After the drop the median queue was %.0f.", stats.Median(queued))
	}
	return text
}

func (r slowReceiver) describeWork() string {
	var messages float64
	for _, peer := range r.rank.Counters.Peers {
		messages += float64(peer.ReceivedMessages)
	}
	where := fmt.Sprintf("Rank %d on %s (%s)", r.rank.Rank, r.rank.Host, cite([]result.Rank{*r.rank}))
	each := spellSeconds(r.away / max(messages*r.lateShare, 1))
	if r.outside > 0 && r.away == r.senders[0].held*r.outside {
		return fmt.Sprintf("%s spent %s of its time between calls: about %s for each message.", where, percentOf(r.outside, 1), each)
	}
	return fmt.Sprintf("%s itself waited only %s, so it took at least %s for each message. The runtime needs under %s.",
		where, spellSeconds(r.rank.Counters.Blocked.Seconds()), each, spellSeconds(r.allowance()/max(messages*r.lateShare, 1)))
}

func (r slowReceiver) describeLoss() string {
	worst := r.senders[0]
	text := fmt.Sprintf("Rank %d lost %s of its %s waiting to send.", worst.rank.Rank, spellSeconds(worst.held), spellSeconds(worst.elapsed()))
	if len(r.senders) == 1 {
		return text
	}
	var numbers []int
	var total float64
	for _, s := range r.senders {
		numbers, total = append(numbers, s.rank.Rank), total+s.held
	}
	return text + fmt.Sprintf(" Ranks %s lost %s together.", listNumbers(numbers), spellSeconds(total))
}

func spellSeconds(seconds float64) string { return words.Time(seconds * 1e6) }

// spellRate returns "48.2 thousand" or "42.1 million".
func spellRate(rate float64) string {
	switch {
	case rate >= 999_500:
		return fmt.Sprintf("%.3g million", rate/1e6)
	case rate >= 999.5:
		return fmt.Sprintf("%.3g thousand", rate/1e3)
	}
	return fmt.Sprintf("%.3g", rate)
}
