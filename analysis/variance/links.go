package variance

import (
	"maps"
	"slices"
)

// Links lists the pairs of hosts that carried much of the traffic in every launch of the slow group, and in none of the fast one.
func (d *Difference) Links() []string {
	var slowOnly map[string]bool
	inFast := map[string]bool{}
	for i, l := range d.Launches {
		switch group := d.Factor.Grouping[i]; {
		case group == d.Fast:
			maps.Copy(inFast, l.busyLinks())
		case group == d.Slow && slowOnly == nil:
			slowOnly = l.busyLinks()
		case group == d.Slow:
			busy := l.busyLinks()
			maps.DeleteFunc(slowOnly, func(link string, _ bool) bool { return !busy[link] })
		}
	}
	maps.DeleteFunc(slowOnly, func(link string, _ bool) bool { return inFast[link] })
	return slices.Sorted(maps.Keys(slowOnly))
}

// busyLinks returns those with a tenth or more of the bytes of the busiest, each way apart.
func (l *Launch) busyLinks() map[string]bool {
	hosts, sent, most := map[int]string{}, map[string]int64{}, int64(1)
	for _, rank := range l.Ranks {
		hosts[rank.Rank] = rank.Host
	}
	for _, rank := range l.Ranks {
		for _, peer := range rank.Counters.Peers {
			if to := hosts[peer.Rank]; to != rank.Host {
				link := rank.Host + " to " + to
				sent[link] += peer.SentBytes
				most = max(most, sent[link])
			}
		}
	}
	busy := map[string]bool{}
	for link, bytes := range sent {
		if 10*bytes >= most {
			busy[link] = true
		}
	}
	return busy
}
