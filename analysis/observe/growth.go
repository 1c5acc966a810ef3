package observe

import (
	"time"

	"example.com/osubench/benchmarks/result"
)

const (
	// startUp is how long a new rank's memory is left unread: an MPI and most programs set theirs up in less.
	startUp = time.Second
	// minGrowthStep leaves an allocator that takes memory in large pieces time to take the next.
	minGrowthStep = 200 * time.Millisecond
	// minGrowthRate is in bytes a second.
	minGrowthRate = 1 << 20
)

// A growthLog keeps the stretch in which a task's private memory grew most.
type growthLog struct {
	notBefore time.Time
	// at and bytes are of the latest sample.
	at                time.Time
	bytes             int64
	current, greatest result.Growth
}

func (l *growthLog) sample(now time.Time, bytes int64) {
	if now.Before(l.notBefore) || bytes == 0 { // an ending process shows none
		return
	}
	seconds, gain := now.Sub(l.at).Seconds(), bytes-l.bytes
	l.greatest.Ongoing = false
	if l.at.IsZero() || float64(gain) < minGrowthRate*seconds {
		l.current = result.Growth{}
	} else {
		l.current = result.Growth{Seconds: l.current.Seconds + seconds, Steps: l.current.Steps + 1, Bytes: l.current.Bytes + gain, Ongoing: true}
	}
	if l.current.Bytes > l.greatest.Bytes {
		l.greatest = l.current
	}
	l.at, l.bytes, l.notBefore = now, bytes, now.Add(minGrowthStep)
}

func (t *task) sampleMemory() {
	if status, err := t.NewStatus(); err == nil {
		t.memory.sample(time.Now(), int64(status.RssAnon))
	}
}
