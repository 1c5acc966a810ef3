package linkprobe

import (
	"math"
	"slices"
	"time"

	"example.com/osubench/benchmarks/result"
	"example.com/osubench/runtime/mpi"
)

// The receiver answers every message before the next is sent, so no queue is left to drain when time is up.
const tagAnswer, tagStop = 0, 1

const (
	minPings, maxPings = 3, 30
	pingTime           = 10 * time.Millisecond

	firstMessage, maxMessage = 4 << 10, 4 << 20
	// A message is an eighth of all before it, so the one that empties a token bucket is small beside the burst.
	growth = 8
	// Messages stop growing once one takes fullTime and fullTrips round trips, which makes the wait for the answer negligible.
	fullTime, fullTrips = 4 * time.Millisecond, 16
	// A stream ends with enough time and enough messages to reach the largest size, or else at the limit.
	enoughTime, enoughMessages = 40 * time.Millisecond, 70
	limitTime                  = 200 * time.Millisecond
)

func (p *Probe) send(to int) (result.LinkSample, error) {
	trip, err := p.shortestTrip(to)
	if err != nil {
		return result.LinkSample{}, err
	}
	rate, err := stream(trip, func(size int) (time.Duration, error) { return p.exchange(to, size) })
	if err == nil {
		err = mpi.Send(p.comm, p.buffer[:0], to, tagStop)
	}
	return result.LinkSample{Latency: float32(trip.Seconds() * 1e6 / 2), Bandwidth: float32(rate / 1e6)}, err
}

func (p *Probe) answer(from int) error {
	for {
		status, err := mpi.Recv(p.comm, p.buffer, from, mpi.AnyTag)
		if err != nil || status.Tag == tagStop {
			return err
		}
		if err := mpi.Send(p.comm, p.buffer[:0], from, tagAnswer); err != nil {
			return err
		}
	}
}

// exchange times a message and its answer.
func (p *Probe) exchange(to, size int) (time.Duration, error) {
	start := time.Now()
	_, err := mpi.Sendrecv(p.comm, p.buffer[:0], to, tagAnswer, p.buffer[:size], to, tagAnswer)
	return time.Since(start), err
}

// shortestTrip takes the minimum, which leaves out connecting, waking the peer and waiting for a CPU.
func (p *Probe) shortestTrip(to int) (time.Duration, error) {
	shortest, spent := time.Duration(math.MaxInt64), time.Duration(0)
	for i := 0; i < minPings || i < maxPings && spent < pingTime; i++ {
		took, err := p.exchange(to, 0)
		if err != nil {
			return 0, err
		}
		if shortest = min(shortest, took); i > 0 {
			spent += took
		}
	}
	return shortest, nil
}

// stream sends growing messages, and returns the bytes a second in the second half of its time.
// The first half holds TCP's slow start and a token bucket's burst.
func stream(trip time.Duration, exchange func(size int) (time.Duration, error)) (float64, error) {
	var elapsed time.Duration
	var sent int
	// The time and the bytes before each message.
	var times []time.Duration
	var totals []int
	for size := firstMessage; elapsed < limitTime && (elapsed < enoughTime || len(times) < enoughMessages); {
		took, err := exchange(size)
		if err != nil {
			return 0, err
		}
		times, totals = append(times, elapsed), append(totals, sent)
		if elapsed, sent = elapsed+took, sent+size; took < fullTime+fullTrips*trip {
			size = min(size+size/growth, maxMessage)
		}
	}
	half, _ := slices.BinarySearch(times, elapsed/2)
	half = min(half, len(times)-1)
	return float64(sent-totals[half]) / (elapsed - times[half]).Seconds(), nil
}
