// Package fabric finds the slow parts of a network from measurements between pairs of its hosts.
// [Survey] chooses what to measure, [Judge] reads the outcome, and [Judgement.Arrange] places a job on it.
package fabric

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"example.com/osubench/benchmarks/result"
)

// A Meter measures flows that run at the same time. No host is in two of them.
type Meter func([]result.Flow) ([]result.LinkSample, error)

const (
	// tries is how many retests it takes to confirm a fault, spread over at most sampled of its flows.
	tries, sampled = 6, 3
	// MaxRetests bounds the time that a survey takes after its rounds.
	MaxRetests = 300
)

// Survey measures every pair of hosts in both directions, and then retests alone what stood out.
// It tells progress what it is about to do.
func Survey(hosts []string, meter Meter, progress func(string)) (*result.Links, error) {
	n := len(hosts)
	s := survey{&result.Links{Hosts: hosts, Latency: square[float32](n), Bandwidth: square[float32](n)}, meter, progress}
	for _, stage := range []func() error{s.playRounds, s.replayOutliers, s.retest} {
		if err := stage(); err != nil {
			return nil, err
		}
	}
	return s.Links, nil
}

type survey struct {
	*result.Links
	meter    Meter
	progress func(string)
}

func (s survey) playRounds() error {
	n := len(s.Hosts)
	for round := range Rounds(n) {
		s.progress(fmt.Sprintf("round %d of %d", round+1, Rounds(n)))
		flows := pairings(n, round)
		for range 2 {
			if err := s.play(flows); err != nil {
				return err
			}
			for i, f := range flows {
				flows[i] = reverse(f)
			}
		}
	}
	return nil
}

// play measures flows together, and keeps the best figures that each has had.
func (s survey) play(flows []result.Flow) error {
	samples, err := s.meter(flows)
	for i, sample := range samples {
		sample = rounded(sample)
		latency, bandwidth := &s.Latency[flows[i].From][flows[i].To], &s.Bandwidth[flows[i].From][flows[i].To]
		*latency, *bandwidth = min(cmp.Or(*latency, sample.Latency), sample.Latency), max(*bandwidth, sample.Bandwidth)
	}
	return err
}

// replayOutliers thins out the single slow flows in parallel, while they are too many to retest alone.
// Among a million flows, thousands meet some disturbance.
func (s survey) replayOutliers() error {
	const passes = 4
	steps := Rounds(len(s.Hosts))
	for range passes {
		waiting := Judge(s.Links).loose
		if len(waiting) <= MaxRetests/tries {
			break
		}
		for ; len(waiting) > 0 && steps > 0; steps-- {
			s.progress(fmt.Sprintf("%d outliers to go", len(waiting)))
			var flows []result.Flow
			busy := make([]bool, len(s.Hosts))
			waiting = slices.DeleteFunc(waiting, func(f result.Flow) bool {
				if busy[f.From] || busy[f.To] {
					return false
				}
				flows, busy[f.From], busy[f.To] = append(flows, f), true, true
				return true
			})
			if err := s.play(flows); err != nil {
				return err
			}
		}
	}
	return nil
}

// retest goes on while it finds work, since a suspect that is cleared may leave its flows to another.
func (s survey) retest() error {
	for before := -1; before < len(s.Retests) && len(s.Retests) < MaxRetests; {
		before = len(s.Retests)
		faults := Judge(s.Links).Faults
		slices.SortStableFunc(faults, func(a, b *Fault) int { return int(a.Kind - b.Kind) })
		for _, fault := range faults {
			for fault.Status == Untested && len(s.Retests) < MaxRetests {
				s.progress(fmt.Sprintf("retest %d of at most %d", len(s.Retests)+1, MaxRetests))
				retest, err := measureAlone(s.meter, fault.samples[fault.Retests%len(fault.samples)], fault.scale.control)
				if err != nil {
					return err
				}
				s.Retests = append(s.Retests, retest)
				fault.weigh(s.Retests)
			}
		}
	}
	return nil
}

// Rounds is how many it takes for each of n hosts to meet every other.
func Rounds(n int) int { return n - 1 + n%2 }

// pairings is the circle method. Each flow leads to the higher host, so that neighbours in
// the list, who are likely to share a switch, load its uplink in the same direction.
func pairings(n, round int) (flows []result.Flow) {
	seats := Rounds(n)
	for a := range seats {
		b := (2*round + seats - a) % seats
		if a == b {
			b = seats // the host outside the circle, if there is one
		}
		if a < b && b < n {
			flows = append(flows, result.Flow{From: a, To: b})
		}
	}
	return flows
}

func measureAlone(meter Meter, flow, control result.Flow) (result.Retest, error) {
	var samples []result.LinkSample
	for _, f := range []result.Flow{flow, control} {
		s, err := meter([]result.Flow{f})
		if err != nil {
			return result.Retest{}, err
		}
		samples = append(samples, rounded(s[0]))
	}
	return result.Retest{Flow: flow, LinkSample: samples[0], Control: samples[1]}, nil
}

// rounded keeps three digits, which is more than is known and keeps the file small.
func rounded(s result.LinkSample) result.LinkSample {
	for _, v := range []*float32{&s.Latency, &s.Bandwidth} {
		unit := math.Pow10(int(math.Floor(math.Log10(float64(*v)))) - 2)
		*v = float32(math.Round(float64(*v)/unit) * unit)
	}
	return s
}

func reverse(f result.Flow) result.Flow { return result.Flow{From: f.To, To: f.From} }

func square[T bool | float32 | float64](n int) [][]T {
	return slices.Collect(slices.Chunk(make([]T, n*n), n))
}
