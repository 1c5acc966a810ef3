package observe

import (
	"cmp"
	"slices"
	"time"

	"example.com/osubench/benchmarks/result"
)

// A backlogLog keeps the longest stretch in which one direction of a connection stayed full.
type backlogLog struct {
	// start is zero while there is room.
	start   backlogMark
	longest result.Backlog
}

// A backlogMark holds running totals.
type backlogMark struct {
	at              time.Time
	stalled, kernel time.Duration
	read            int64
}

// clockTick is the unit of the CPU times in /proc/PID/stat.
const clockTick = 10 * time.Millisecond

func (l *backlogLog) sample(sender, receiver *connection, reader *task) {
	if sender.unsent == 0 || receiver.unread == 0 {
		l.start = backlogMark{}
		return
	}
	stat, err := reader.Stat()
	if err != nil {
		return
	}
	now := backlogMark{reader.last, sender.stalled, time.Duration(stat.STime) * clockTick, receiver.bytes - receiver.unread}
	if l.start.at.IsZero() {
		l.start = now
	}
	if seconds := now.at.Sub(l.start.at).Seconds(); seconds > l.longest.Seconds {
		l.longest = result.Backlog{
			Seconds: seconds, StalledSeconds: (now.stalled - l.start.stalled).Seconds(), KernelSeconds: (now.kernel - l.start.kernel).Seconds(),
			DrainedBytes: now.read - l.start.read, UnsentBytes: sender.unsent, UnreadBytes: receiver.unread,
		}
	}
}

// backlogs returns those between the tasks that are the given ranks.
func (l *socketLog) backlogs(ranks map[*task]int) (all []result.Backlog) {
	for _, f := range l.flows {
		from, fromRank := ranks[f.from]
		to, toRank := ranks[f.to]
		if b := f.backlog.longest; fromRank && toRank && from != to && b.Seconds > 0 {
			b.From, b.To = from, to
			all = append(all, b)
		}
	}
	slices.SortFunc(all, func(a, b result.Backlog) int {
		return cmp.Or(cmp.Compare(b.Seconds, a.Seconds), a.To-b.To, a.From-b.From)
	})
	return all
}
