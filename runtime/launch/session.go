package launch

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"strconv"
	"syscall"
	"time"

	"example.com/osubench/runtime/internal/pmi"
	"example.com/osubench/runtime/timeline"
)

// A session is one launch of a job, as the launcher sees it. Only the goroutine in [Cluster.Run] changes it.
type session struct {
	*Cluster
	verdict
	job     *Job
	server  *pmi.Server
	printer *printer
	ranks   []*rank
	// processes and states have an entry for each host that has started its ranks, or finished.
	processes map[*Host][]Process
	states    map[*Host]State
	running   int

	wantsInput, over chan struct{}
	input            chan []byte
}

type rank struct {
	Process
	host      *Host
	exit      *exit // nil until it has exited
	finalized bool
	failure   *Failure
	// reason is why it aborted, and stderr the end of its standard error.
	reason string
	stderr tail
}

// Write sends the rank a PMI reply.
func (r *rank) Write(reply []byte) (int, error) {
	r.host.send(order{Reply: &pmiLine{r.Rank, verbatim(reply)}})
	return len(reply), nil
}

// Run launches a job once, and returns when all its processes have ended.
// After an error, the cluster is good only for closing.
func (c *Cluster) Run(j *Job) (Outcome, error) {
	s := newSession(c, j)
	defer close(s.over)
	start := startOrder{Size: c.size, Command: convert[verbatim](j.Command), Env: convert[verbatim](j.Env), Reporting: j.Reporting}
	input, err := s.offerInput(s.ranks[0].host, &start)
	if err != nil {
		return Outcome{}, err
	}
	if input != nil {
		defer func() { _ = input.Close() }()
	}
	for _, h := range c.Hosts {
		own := start
		own.Ranks = h.Ranks
		h.send(order{Start: &own})
	}
	for !heardFromAll(c.Hosts, s.processes) {
		s.step(nil)
	}
	for _, h := range c.Hosts {
		if j.OnStart != nil && len(s.processes[h]) > 0 {
			j.OnStart(h, s.processes[h])
		}
	}
	go s.printer.run(func(rank int) { s.ranks[rank].host.send(order{Printed: true}) })
	for s.running > 0 {
		s.step(nil)
	}
	s.broadcast(order{Finish: &finishOrder{Linger: s.failure == nil}})
	for !heardFromAll(c.Hosts, s.states) {
		s.step(nil)
	}
	s.printer.queue.close()
	for printed := false; !printed; {
		printed = s.step(s.printer.done)
	}
	s.noteRepetition()
	outcome, err := s.outcome()
	return outcome, cmp.Or(s.failure, err, s.printer.err())
}

func newSession(c *Cluster, j *Job) *session {
	s := &session{
		Cluster: c, job: j, printer: newPrinter(j), ranks: make([]*rank, c.size),
		processes: map[*Host][]Process{}, states: map[*Host]State{},
		wantsInput: make(chan struct{}, 1), over: make(chan struct{}), input: make(chan []byte),
	}
	hostOf := make([]int, c.size)
	for i, h := range c.Hosts {
		for _, number := range h.Ranks {
			s.ranks[number], hostOf[number] = &rank{Process: Process{Rank: number}, host: h}, i
		}
	}
	s.server = pmi.NewServer(c.size, s.onEvent)
	s.server.SetHosts(hostOf)
	return s
}

func heardFromAll[T any](hosts []*Host, heard map[*Host]T) bool {
	for _, h := range hosts {
		if _, ok := heard[h]; !ok && !h.lost {
			return false
		}
	}
	return true
}

// step waits for one thing to happen and acts on it. It reports whether that was the closing of done.
func (s *session) step(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-s.inbox.ready:
		letters, _ := s.inbox.take()
		for _, l := range letters {
			s.onNotice(l.from, l.notice)
		}
	case text := <-s.input:
		s.ranks[0].host.send(order{Input: &inputOrder{text}})
	case signal := <-s.job.Signals:
		s.onSignal(signal.(syscall.Signal))
	case <-s.alarm:
		s.broadcast(order{Signal: s.next})
		grace := killAfter
		if s.next == syscall.SIGTERM && s.interrupt == syscall.SIGTERM {
			grace = max(grace, s.job.TermGrace)
		}
		s.signalled, s.alarm, s.next = true, time.After(grace), syscall.SIGKILL
		s.leaveIfStuck()
	}
	return false
}

// leaveIfStuck exits a launcher that was told to end, and whose reader has not
// caught up within a second of the last rank's end. A blocked write cannot be called off.
func (s *session) leaveIfStuck() {
	switch {
	case s.interrupt == 0 || s.running > 0:
	case s.waitingSince.IsZero():
		s.waitingSince = time.Now()
	case time.Since(s.waitingSince) > time.Second && s.printer.writing.Load():
		os.Exit(128 + int(s.interrupt))
	}
}

func (s *session) onNotice(h *Host, n notice) {
	switch {
	case h.lost:
	case n.Started != nil:
		s.processes[h] = n.Started.Processes
		for _, p := range n.Started.Processes {
			s.ranks[p.Rank].Process = p
			s.running++
		}
		if n.Started.Error != "" {
			s.fail(h.explain(errors.New(n.Started.Error)))
			s.end(syscall.SIGKILL, 0)
		}
	case n.Request != nil:
		s.server.Answer(n.Request.Rank, string(n.Request.Text), s.ranks[n.Request.Rank])
	case n.Output != nil:
		if n.Output.IsStderr {
			_, _ = s.ranks[n.Output.Rank].stderr.Write(n.Output.Text)
		}
		s.printer.queue.put(n.Output)
	case n.WantsInput:
		nudge(s.wantsInput)
	case n.Exited != nil:
		s.onExit(s.ranks[n.Exited.Rank], n.Exited)
	case n.Finished != nil:
		s.states[h] = *n.Finished
	case n.lost != nil:
		s.onLoss(h, n.lost)
	}
}

func (s *session) broadcast(o order) {
	for _, h := range s.Hosts {
		h.send(o)
	}
}

func (s *session) outcome() (o Outcome, err error) {
	for _, r := range s.ranks {
		if r.PID == 0 {
			continue
		}
		report := timeline.Report{Rank: r.Rank, Host: r.host.Machine.Name, PID: r.PID, CPUs: r.CPUs}
		if text, ok := s.server.Value(pmi.ReportKey + strconv.Itoa(r.Rank)); ok {
			err = cmp.Or(err, json.Unmarshal([]byte(text), &report))
		}
		o.Reports = append(o.Reports, report)
	}
	for _, h := range s.Hosts {
		if state := s.states[h]; state.Host != "" {
			o.States = append(o.States, state)
		}
	}
	return o, err
}
