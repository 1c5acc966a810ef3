// Package fabric finds the slow parts of a network from measurements between pairs of its hosts.
// [Survey] chooses what to measure, [Judge] reads the outcome, and [Judgement.Arrange] places a job on it.
package fabric

import (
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
	links := &result.Links{Hosts: hosts, Latency: square[float32](n), Bandwidth: square[float32](n)}
	for round := range Rounds(n) {
		progress(fmt.Sprintf("round %d of %d", round+1, Rounds(n)))
		flows := pairings(n, round)
		for range 2 {
			samples, err := meter(flows)
			if err != nil {
				return nil, err
			}
			for i, f := range flows {
				s := rounded(samples[i])
				links.Latency[f.From][f.To], links.Bandwidth[f.From][f.To] = s.Latency, s.Bandwidth
				flows[i] = reverse(f)
			}
		}
	}
	// A retest that clears one suspect may leave its flows to another.
	for before := -1; before < len(links.Retests); {
		before = len(links.Retests)
		for _, fault := range Judge(links).Faults {
			for fault.Status == Untested && len(links.Retests) < MaxRetests {
				progress(fmt.Sprintf("retest %d of at most %d", len(links.Retests)+1, MaxRetests))
				retest, err := measureAlone(meter, fault.samples[fault.Retests%len(fault.samples)], fault.scale.control)
				if err != nil {
					return nil, err
				}
				links.Retests = append(links.Retests, retest)
				fault.weigh(links.Retests)
			}
		}
	}
	return links, nil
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
