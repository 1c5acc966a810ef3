package launch

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"example.com/osubench/runtime/internal/p2p"
	"example.com/osubench/runtime/internal/pmi"
)

const (
	// lastWords is how long a rank that has aborted gets to print its error and exit.
	lastWords = 200 * time.Millisecond
	// causeWait is how long the news of why a rank was lost gets to arrive.
	causeWait = time.Second
	// killAfter is how long ranks get to act on the signal that asks them to end.
	killAfter = 400 * time.Millisecond
)

// A verdict is the part of a session that says whether the job has failed, and how far its ending has got.
type verdict struct {
	joined  bool // some rank uses the runtime, so all must
	failure error
	// symptom means that the failure is only a rank's loss of a peer, and gives way to a cause.
	symptom           bool
	ending, signalled bool
	// When alarm fires, the ranks are sent the signal next.
	alarm <-chan time.Time
	next  syscall.Signal
	// interrupt is the signal that asked the launcher to end, or 0.
	interrupt    syscall.Signal
	waitingSince time.Time // for the reader of the output, after an interrupt
}

func (s *session) onEvent(e pmi.Event) {
	r := s.ranks[e.Rank]
	r.reason = cmp.Or(r.reason, e.Reason)
	switch {
	case e.Kind == pmi.Joined && !s.joined:
		s.joined = true
		for _, other := range s.ranks {
			if other.exit != nil {
				s.judge(other)
			}
		}
	case e.Kind == pmi.Finalized:
		r.finalized = true
	case e.Kind == pmi.Aborted && strings.Contains(e.Reason, p2p.ErrPeerLost.Error()):
		if failure := r.blame("failed: "+e.Reason, 1); s.failure == nil {
			s.failure, s.symptom = failure, true
		}
		s.end(syscall.SIGTERM, causeWait)
	case e.Kind == pmi.Aborted && s.interrupt == syscall.SIGTERM && s.job.TermGrace > 0 && s.signalled:
		// The grace was for saving, so the first rank to give up says how that went, and ends it.
		s.failure = &Failure{Message: e.Reason, ExitCode: endedBy(s.interrupt).ExitCode}
		s.signalled, s.alarm = false, time.After(lastWords)
	case e.Kind == pmi.Aborted:
		s.accuse(r, "failed: "+e.Reason, 1)
		s.end(syscall.SIGTERM, lastWords)
	}
}

func (s *session) onExit(r *rank, e *exit) {
	r.exit = e
	s.running--
	s.judge(r)
	if s.ending && !s.symptom && s.next == syscall.SIGTERM && errors.Is(s.failure, r.failure) {
		s.alarm = time.After(0) // it has had its say
	}
}

func (s *session) onLoss(h *Host, cause error) {
	h.lost = true
	for _, p := range s.processes[h] {
		if s.ranks[p.Rank].exit == nil {
			s.running--
		}
	}
	s.fail(&Failure{Message: fmt.Sprintf("lost host %s: %v", h.Name, cause), ExitCode: 1})
	s.end(syscall.SIGTERM, 0)
}

// judge fails the job if a rank that has exited should not have.
func (s *session) judge(r *rank) {
	switch status := r.exit.Status; {
	case status.Signaled():
		s.accuse(r, fmt.Sprintf("was killed by %s (%s)", unix.SignalName(status.Signal()), status.Signal()), 128+int(status.Signal()))
	case status.ExitStatus() != 0:
		cause := fmt.Sprintf("exited with status %d", status.ExitStatus())
		if r.exit.Crash != "" {
			cause += ": " + r.exit.Crash
		}
		if s.accuse(r, cause, status.ExitStatus()); r.finalized {
			return // nobody waits for it, and the others may still be saving their results
		}
	case s.joined && !r.finalized:
		s.accuse(r, "exited early, with status 0, while the job still needed it", 1)
	default:
		return
	}
	s.end(syscall.SIGTERM, 0)
}

// accuse fails the job, unless the rank has failed before or may be reacting to the launcher's own signal.
func (s *session) accuse(r *rank, cause string, code int) {
	isNews := r.failure == nil && !s.signalled
	if failure := r.blame(cause, code); isNews {
		s.fail(failure)
	}
}

// blame returns the first failure of a rank, with the latest exit code.
func (r *rank) blame(cause string, code int) *Failure {
	if r.failure == nil {
		r.failure = &Failure{Message: fmt.Sprintf("rank %d on %s %s", r.Rank, r.host.Name, cause), ExitCode: code}
	} else if r.exit != nil && r.exit.Status.Exited() {
		r.failure.ExitCode = code
	}
	return r.failure
}

// noteRepetition prepares for [Brief], once all output is in.
func (s *session) noteRepetition() {
	for _, r := range s.ranks {
		if f := r.failure; f != nil && strings.HasSuffix(f.Message, ": "+r.reason) && strings.Contains(r.stderr.String(), r.reason) {
			f.printed = r.reason
		}
	}
}

func (v *verdict) fail(cause error) {
	if v.failure == nil || v.symptom {
		v.failure, v.symptom = cause, false
	}
}

// end arranges for the ranks to get a signal after a delay, and then to be killed.
func (v *verdict) end(signal syscall.Signal, delay time.Duration) {
	if !v.ending {
		v.ending, v.alarm, v.next = true, time.After(delay), signal
	}
}
