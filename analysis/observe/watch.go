package observe

import (
	"os"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// Sampling may use headStart of CPU time, so that a short job is seen, and then cpuShare of one CPU.
const (
	headStart = 20 * time.Millisecond
	cpuShare  = 0.004
)

// The pause between samples is a quarter of the job's age, within these bounds, unless the budget makes it longer.
const (
	minPause     = time.Millisecond
	maxPause     = 250 * time.Millisecond
	confirmPause = 20 * time.Millisecond
)

// A watcher samples the ranks that its finder finds.
type watcher struct {
	host   *Host
	finder *finder
	// tasks holds every task seen, in order of appearance.
	tasks     []*task
	byProcess map[*process]*task
	sockets   socketLog
	quotas    map[string]*quotaLog
	census    census
	start     time.Time
	stolen    map[int]float64
	samples   int
}

// A quotaLog has the periods and the throttled periods of a quota, when first and last seen.
type quotaLog struct{ base, last [2]int }

func (h *Host) newWatcher(f *finder) *watcher {
	return &watcher{
		host: h, finder: f, byProcess: map[*process]*task{}, quotas: map[string]*quotaLog{},
		sockets: socketLog{owners: map[uint64]*task{}, flows: map[uint64]*flow{}},
		start:   time.Now(), stolen: h.stolen(),
	}
}

// attachSteps is enough to tell growth from one allocation. Between the first and last sample only memory is read.
const attachSteps = 4

// attach watches the ranks that are already running, if there are any.
func (w *watcher) attach(window time.Duration) {
	if w.sample(); len(w.tasks) == 0 {
		return
	}
	w.census.take(w.host)
	for range attachSteps - 1 {
		time.Sleep(window / attachSteps)
		for _, t := range w.tasks {
			t.sampleMemory()
		}
	}
	time.Sleep(window / attachSteps)
	w.sample()
	w.census.take(w.host)
}

// follow samples until done is closed.
func (w *watcher) follow(done <-chan struct{}) {
	runtime.LockOSThread() // so that the thread's CPU time is that of sampling
	defer runtime.UnlockOSThread()
	before, hurried := threadTime(), false
	for {
		w.sample()
		if time.Since(w.census.last) > 2*maxPause && slices.ContainsFunc(w.tasks, isKeptWaiting) {
			w.census.take(w.host)
		}
		next := pause(time.Since(w.start), threadTime()-before)
		// A new mask is confirmed at once, on credit: the pause after is the longer for it.
		if hurried = !hurried && slices.ContainsFunc(w.tasks, (*task).hasMoved); hurried {
			next = min(next, confirmPause)
		}
		select {
		case <-done:
			if w.census.usage != nil {
				w.census.take(w.host)
			}
			return
		case <-time.After(next):
		}
	}
}

// pause returns how long to sleep, having spent so much CPU time on a job of that age.
func pause(age, spent time.Duration) time.Duration {
	affordable := time.Duration(float64(spent-headStart) / cpuShare)
	return max(min(age/4, maxPause), minPause, affordable-age)
}

func threadTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now)
	return time.Duration(now.Nano())
}

func isKeptWaiting(t *task) bool {
	return t.busiest().waited() > max(t.age()/20, 50*time.Millisecond)
}

func (w *watcher) sample() {
	var live []*task
	for _, p := range w.finder.scan() {
		if p.PID == os.Getpid() {
			continue
		}
		t, known := w.byProcess[p]
		if !known {
			if t = (&task{process: p}); w.samples > 0 {
				t.memory.notBefore = time.Now().Add(startUp)
			}
		}
		if t.sample(w.host, time.Now()); len(t.threads) == 0 {
			continue
		}
		if !known {
			w.byProcess[p], w.tasks = t, append(w.tasks, t)
		}
		live = append(live, t)
	}
	if len(live) > 1 {
		w.sockets.sample(w.host, live, w.samples == 0)
	}
	w.sampleQuotas(live)
	w.samples++
}

func (w *watcher) sampleQuotas(tasks []*task) {
	read := map[string]bool{"": true}
	for _, t := range tasks {
		file := t.cgroup.QuotaFile
		if read[file] {
			continue
		}
		read[file] = true
		periods, throttled := t.cgroup.Throttling(w.host.root)
		if w.quotas[file] == nil {
			w.quotas[file] = &quotaLog{base: [2]int{periods, throttled}}
		}
		w.quotas[file].last = [2]int{periods, throttled}
	}
}
