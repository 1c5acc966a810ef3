package analysis

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/osubench/analysis/exhibit"
	"example.com/osubench/analysis/fabric"
	"example.com/osubench/benchmarks/result"
	"example.com/osubench/internal/words"
)

// worthwhileGain is the least that so rough a model can promise.
const worthwhileGain = 1.2

// adviseOrders has a finding for each job whose traffic was recorded.
func (n *network) adviseOrders(runs []*result.Run) (findings []Finding) {
	for _, run := range runs {
		if i := slices.IndexFunc(run.Launches, hasTraffic); i >= 0 {
			findings = append(findings, n.adviseOrder(newSpreadJob(&run.Launches[i], run.Placement.Emulated)))
		}
	}
	return n.labelled(findings)
}

func hasTraffic(l result.Launch) bool {
	return slices.ContainsFunc(l.Ranks, func(r result.Rank) bool { return len(r.Counters.Peers) > 0 })
}

// A spreadJob is a launch in parts, which are the ranks of each host in the order of their first.
type spreadJob struct {
	file    string
	seconds float64
	// hosts and ranks have each part's host and number of ranks.
	hosts   []string
	ranks   []int
	traffic []fabric.Traffic
}

func newSpreadJob(launch *result.Launch, emulated bool) *spreadJob {
	j := &spreadJob{file: cmp.Or(launch.Ranks[0].Origin.File, "the job"), seconds: launch.WallSeconds}
	ranks := slices.SortedFunc(slices.Values(launch.Ranks), func(a, b result.Rank) int { return a.Rank - b.Rank })
	partOfHost, partOfRank := map[string]int{}, map[int]int{}
	for _, rank := range ranks {
		host := rank.Host
		if emulated && rank.Node != nil {
			host = result.NodeName(host, *rank.Node)
		}
		if _, known := partOfHost[host]; !known {
			partOfHost[host], j.hosts, j.ranks = len(j.hosts), append(j.hosts, host), append(j.ranks, 0)
		}
		partOfRank[rank.Rank] = partOfHost[host]
		j.ranks[partOfHost[host]]++
	}
	index := map[[2]int]int{}
	for _, rank := range ranks {
		for _, peer := range rank.Counters.Peers {
			from := partOfRank[rank.Rank]
			to, known := partOfRank[peer.Rank]
			if !known || from == to || peer.SentMessages <= 0 || peer.SentBytes < 0 {
				continue
			}
			i, seen := index[[2]int{from, to}]
			if !seen {
				i, index[[2]int{from, to}], j.traffic = len(j.traffic), len(j.traffic), append(j.traffic, fabric.Traffic{From: from, To: to})
			}
			j.traffic[i].Messages += peer.SentMessages
			j.traffic[i].Bytes += peer.SentBytes
		}
	}
	return j
}

func (n *network) adviseOrder(j *spreadJob) Finding {
	finding := Finding{Severity: Info, Confidence: Suspected, Evidence: []string{}}
	switch {
	case len(j.traffic) == 0:
		finding.Summary = fmt.Sprintf("No host order can be proposed for %s, which sent nothing between hosts.", j.file)
		finding.Fix = "Record the job on several hosts, or with --emulate-nodes and the ranks a host that it will have."
		return finding
	case len(j.hosts) > len(n.Hosts):
		finding.Summary = fmt.Sprintf("No host order can be proposed for %s, which ran on %d hosts where %d were measured.", j.file, len(j.hosts), len(n.Hosts))
		finding.Fix = "Measure all the hosts that the job may use."
		return finding
	}
	hosts, byName := n.locate(j.hosts)
	a := n.Arrange(j.traffic, hosts, j.ranks)
	perHost := func(microseconds float64) string { return words.Time(microseconds / float64(len(hosts))) }
	finding.Evidence = append(finding.Evidence, fmt.Sprintf("Predicted, not measured: a host's transfers take %s on average in the present order, and %s in the best one found.",
		perHost(a.Before), perHost(a.After)))
	if j.seconds > 0 {
		finding.Evidence = append(finding.Evidence, fmt.Sprintf("The whole job took %s, and an order changes only its transfers.", spellSeconds(j.seconds)))
	}
	if !byName {
		finding.Evidence = append(finding.Evidence, fmt.Sprintf("The job ran on other hosts, so the present order is taken to be the first %d that were measured.", len(hosts)))
	}
	if gain := a.Before / a.After; gain >= worthwhileGain {
		finding.Summary = fmt.Sprintf("Another host order is predicted to make the transfers of %s %s faster.", j.file, exhibit.Times.Format(gain, 2))
		finding.Fix = "With each host's slots unchanged, list the hosts in this order: " + n.listHosts(a.Hosts, len(a.Hosts))
	} else {
		finding.Summary = fmt.Sprintf("Host order does not matter for %s: none was found that is predicted to make its transfers %gx faster.", j.file, worthwhileGain)
		finding.Fix = "Keep the order."
	}
	return finding
}

// locate returns the measured hosts of these names or, if it lacks any, as many of its first.
func (n *network) locate(names []string) (hosts []int, byName bool) {
	for _, name := range names {
		hosts = append(hosts, slices.Index(n.Hosts, name))
	}
	if byName = !slices.Contains(hosts, -1); !byName {
		for i := range hosts {
			hosts[i] = i
		}
	}
	return hosts, byName
}
