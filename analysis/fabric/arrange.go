package fabric

import "slices"

// Traffic is what one part of a job, the ranks of one host, sent to another.
type Traffic struct {
	From, To        int
	Messages, Bytes int64
}

// An Arrangement puts the parts of a job on hosts.
type Arrangement struct {
	// Hosts has the host of each part.
	Hosts []int
	// Before and After are the predicted microseconds of all transfers, on the hosts that the job had and on these.
	Before, After float64
}

// searchSteps keeps the search for a dense job on a thousand hosts to about a second.
const searchSteps = 100_000_000

// Arrange searches for better hosts than those that a job's parts have, idle ones included. Parts trade
// hosts only if they have as many ranks. Every flow is taken to be a usual one, but for the confirmed
// faults: a search among the raw measurements would find a gain in their noise.
func (j *Judgement) Arrange(traffic []Traffic, hosts, ranks []int) Arrangement {
	s := j.newSearch(traffic, hosts)
	a := Arrangement{Before: s.cost(traffic)}
	improved := slices.ContainsFunc(j.Faults, (*Fault).Confirmed)
	// Swaps alone get stuck with a chain of parts in pieces all over the groups.
	if packed := j.newSearch(traffic, s.pack(j.groupOfHosts(), hosts, ranks)); improved && packed.cost(traffic) < a.Before {
		s = packed
	}
	for improved {
		improved = false
		for part := 0; part < len(hosts) && s.steps < searchSteps; part++ {
			best, gain := part, a.Before*1e-9 // above the rounding errors
			for other := range s.hostOf {
				if other >= len(hosts) || ranks[other] == ranks[part] {
					if g := s.gain(part, other); g > gain {
						best, gain = other, g
					}
				}
			}
			s.swap(part, best)
			improved = improved || best != part
		}
	}
	a.Hosts, a.After = s.hostOf[:len(hosts)], s.cost(traffic)
	return a
}

// groupOfHosts gives the hosts of each slow group a number of their own.
func (j *Judgement) groupOfHosts() []int {
	groupOf, number := make([]int, j.hosts), 0
	for _, fault := range j.Faults {
		for _, group := range fault.Groups {
			number++
			for _, host := range group {
				groupOf[host] = number
			}
		}
	}
	return groupOf
}

// pack fills the job's hosts group by group, each time with the part that has the most to do with that group's parts so far.
func (s *search) pack(groupOf, hosts, ranks []int) []int {
	seats := make([]int, len(hosts)) // a seat is a part's present host, with its number of ranks
	for part := range seats {
		seats[part] = part
	}
	slices.SortStableFunc(seats, func(a, b int) int { return groupOf[hosts[a]] - groupOf[hosts[b]] })
	packed, pull, group := slices.Repeat([]int{-1}, len(hosts)), make([]float64, len(hosts)), 0
	for _, seat := range seats {
		if groupOf[hosts[seat]] != group {
			group = groupOf[hosts[seat]]
			for part := range pull {
				pull[part] /= 1000 // enough is left to start beside the last group
			}
		}
		next := -1
		for part, host := range packed {
			if host < 0 && ranks[part] == ranks[seat] && (next < 0 || pull[part] > pull[next]) {
				next = part
			}
		}
		packed[next] = hosts[seat]
		for _, t := range s.touching[next] {
			pull[t.From+t.To-next] += float64(t.Bytes + t.Messages)
		}
	}
	return packed
}

type search struct {
	// perMessage and perByte are microseconds, by sending and receiving host.
	perMessage, perByte [][]float32
	// hostOf goes on past the job's parts, with a silent one for each idle host.
	hostOf []int
	// touching has the traffic from and to each part.
	touching [][]Traffic
	steps    int
}

func (j *Judgement) newSearch(traffic []Traffic, hosts []int) *search {
	s := &search{perMessage: square[float32](j.hosts), perByte: square[float32](j.hosts), hostOf: slices.Clone(hosts), touching: make([][]Traffic, j.hosts)}
	for f := range allFlows(j.hosts) {
		s.perMessage[f.From][f.To], s.perByte[f.From][f.To] = j.Usual.Latency, 1/j.Usual.Bandwidth
	}
	for _, fault := range j.Faults {
		if !fault.Confirmed() {
			continue
		}
		value := float32(fault.InRounds)
		for _, f := range fault.Flows {
			if fault.Quantity == Latency {
				s.perMessage[f.From][f.To], s.perMessage[f.To][f.From] = value, value
			} else {
				s.perByte[f.From][f.To] = 1 / value
			}
		}
	}
	for host := range j.hosts {
		if !slices.Contains(hosts, host) {
			s.hostOf = append(s.hostOf, host)
		}
	}
	for _, t := range traffic {
		s.touching[t.From], s.touching[t.To] = append(s.touching[t.From], t), append(s.touching[t.To], t)
	}
	return s
}

func (s *search) swap(a, b int) { s.hostOf[a], s.hostOf[b] = s.hostOf[b], s.hostOf[a] }

func (s *search) time(t Traffic) float64 {
	from, to := s.hostOf[t.From], s.hostOf[t.To]
	return float64(t.Messages)*float64(s.perMessage[from][to]) + float64(t.Bytes)*float64(s.perByte[from][to])
}

func (s *search) cost(traffic []Traffic) (total float64) {
	for _, t := range traffic {
		total += s.time(t)
	}
	return total
}

// gain is the time that a swap would save.
func (s *search) gain(a, b int) float64 {
	s.steps += 2 * (1 + len(s.touching[a]) + len(s.touching[b]))
	before := s.costAround(a, b)
	s.swap(a, b)
	defer s.swap(a, b)
	return before - s.costAround(a, b)
}

func (s *search) costAround(a, b int) float64 {
	total := s.cost(s.touching[a])
	for _, t := range s.touching[b] {
		if t.From != a && t.To != a {
			total += s.time(t)
		}
	}
	return total
}
