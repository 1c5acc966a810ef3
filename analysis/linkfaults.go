package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/osubench/analysis/exhibit"
	"example.com/osubench/analysis/fabric"
	"example.com/osubench/internal/words"
)

// findings has one for each host or group, one for all single links, and one for all that is unconfirmed.
func (n *network) findings() (findings []Finding) {
	var links, doubtful []*fabric.Fault
	var causes [][]*fabric.Fault // both directions of the same hosts are one cause
	for _, f := range n.Faults {
		last := len(causes) - 1
		switch {
		case !f.Confirmed():
			doubtful = append(doubtful, f)
		case f.Kind == fabric.Link:
			links = append(links, f)
		case last >= 0 && isSameCause(causes[last][0], f):
			causes[last] = append(causes[last], f)
		default:
			causes = append(causes, []*fabric.Fault{f})
		}
	}
	for _, faults := range causes {
		findings = append(findings, n.describeCause(faults))
	}
	if len(links) > 0 {
		findings = append(findings, n.describeLinks(links))
	}
	if len(doubtful)+n.Stray > 0 {
		findings = append(findings, n.describeDoubtful(doubtful))
	}
	return findings
}

func isSameCause(a, b *fabric.Fault) bool {
	return a.Kind == b.Kind && a.Quantity == b.Quantity && a.Status == b.Status && slices.Equal(a.Groups[0], b.Groups[0])
}

// isOversubscription reports whether every group shares its uplink alike, as many networks are built.
func isOversubscription(f *fabric.Fault) bool {
	return f.Kind == fabric.Partition && f.Status == fabric.Together
}

func (n *network) describeCause(faults []*fabric.Fault) Finding {
	first := faults[0]
	finding := Finding{Severity: Warning, Confidence: Observed, Evidence: n.faultEvidence(faults)}
	direction, hosts := first.Direction|faults[len(faults)-1].Direction, n.listHosts(first.Groups[0], fewHosts)
	switch first.Kind {
	case fabric.Host:
		verb := map[fabric.Direction]string{fabric.Out: "sends slowly", fabric.In: "receives slowly", fabric.Both: "sends and receives slowly"}[direction]
		if first.Quantity == fabric.Latency {
			verb = "has high latency"
		}
		finding.Summary = fmt.Sprintf("Host %s %s, with every peer: %s.", hosts, verb, slowness(faults))
		finding.Fix = "On that host, check the link's speed and errors (ethtool, ip -s link), rate limits (tc qdisc show) and load, " +
			"then its cable and switch port. Until then, leave it out of the job."
		return finding
	case fabric.Group:
		way := map[fabric.Direction]string{fabric.Out: "from them to", fabric.In: "to them from", fabric.Both: "between them and"}[direction]
		finding.Summary = fmt.Sprintf("Hosts %s are behind a bottleneck. Traffic %s the other hosts", hosts, way)
		finding.Fix = "Check the uplinks of the switch that these hosts share, and other jobs' traffic on them. " +
			"Until then, keep a job wholly inside or outside the group."
	default:
		finding.Summary = fmt.Sprintf("The hosts form %d groups. Traffic between groups", len(first.Groups))
		finding.Fix = "Keep ranks that talk to each other within a group. Given the file from osubench run --json too, diagnose network proposes a host order."
	}
	if first.Status == fabric.Together {
		finding.Summary += " is fine for one pair alone, and slow when many send at once: " + slowness(faults) + "."
	} else {
		finding.Summary += " is slow even for one pair alone: " + slowness(faults) + "."
	}
	if isOversubscription(first) {
		finding.Severity, finding.Summary = Info, finding.Summary+" All groups are alike, so the network is probably built oversubscribed."
	}
	for i, group := range first.Groups {
		if len(first.Groups) > 1 || len(group) > fewHosts {
			finding.Evidence = append(finding.Evidence, fmt.Sprintf("Group %d: %s", i+1, n.listHosts(group, len(group))))
		}
	}
	return finding
}

func (n *network) describeLinks(faults []*fabric.Fault) Finding {
	first := faults[0]
	finding := Finding{
		Severity: Warning, Confidence: Observed, Evidence: n.faultEvidence(faults),
		Summary: fmt.Sprintf("%d single links are slow, the worst %s: %s.", len(faults), n.route(first), slowness(faults[:1])),
		Fix:     "Check the path between these hosts: their routes, and errors on the switch ports and bonded links along it.",
	}
	bothWays := len(faults) == 2 && first.Quantity == faults[1].Quantity &&
		first.Flows[0].From == faults[1].Flows[0].To && first.Flows[0].To == faults[1].Flows[0].From
	switch {
	case bothWays:
		finding.Summary = fmt.Sprintf("The link %s is slow both ways: %s.", n.between(first), slowness(faults))
	case len(faults) == 1:
		finding.Summary = fmt.Sprintf("The link %s is slow: %s.", n.route(first), slowness(faults))
	}
	if len(n.Hosts) == 2 {
		finding.Fix = "With two hosts the cause may be the sender, the receiver or the path. Measure again with a third host."
	}
	return finding
}

func (n *network) describeDoubtful(faults []*fabric.Fault) Finding {
	flows := n.Stray
	for _, f := range faults {
		flows += len(f.Flows)
	}
	return Finding{
		Severity: Info, Confidence: Suspected, Evidence: n.faultEvidence(faults),
		Summary: fmt.Sprintf("In the rounds %s looked slow, which the retests neither confirmed nor cleared.", words.Count(flows, "link")),
		Fix:     fmt.Sprintf("Measure again when the hosts are idle, or with fewer of them: a run makes at most %d retests.", fabric.MaxRetests),
	}
}

// slowness gives the figures of the worst of faults.
func slowness(faults []*fabric.Fault) string {
	f := slices.MaxFunc(faults, func(a, b *fabric.Fault) int { return cmp.Compare(a.Slowdown(), b.Slowdown()) })
	return fmt.Sprintf("%s against %s, %s slower", linkValue(f.Quantity, f.Value()), linkValue(f.Quantity, f.Control), exhibit.Times.Format(f.Slowdown(), 2))
}

func (n *network) faultEvidence(faults []*fabric.Fault) []string {
	lines := []string{}
	for _, f := range faults {
		line := fmt.Sprintf("%s %s: %s in the rounds", words.Count(len(f.Flows), "link"), n.route(f), linkValue(f.Quantity, f.InRounds))
		if f.Retests > 0 {
			line += fmt.Sprintf(", and at best %s in %s alone, between which a usual link had %s",
				linkValue(f.Quantity, f.Retested), words.Count(f.Retests, "retest"), linkValue(f.Quantity, f.Control))
		}
		lines = append(lines, line+".")
	}
	return lines
}

// route says where a fault's flows lead.
func (n *network) route(f *fabric.Fault) string {
	switch {
	case f.Kind == fabric.Partition:
		return "between groups"
	case f.Kind == fabric.Link && f.Direction == fabric.Both:
		return n.between(f)
	case f.Kind == fabric.Link:
		return fmt.Sprintf("from %s to %s", n.Hosts[f.Flows[0].From], n.Hosts[f.Flows[0].To])
	}
	return map[fabric.Direction]string{fabric.Out: "from ", fabric.In: "to ", fabric.Both: "from and to "}[f.Direction] + n.listHosts(f.Groups[0], fewHosts)
}

func (n *network) between(link *fabric.Fault) string {
	f := link.Flows[0]
	return fmt.Sprintf("between %s and %s", n.Hosts[min(f.From, f.To)], n.Hosts[max(f.From, f.To)])
}

const fewHosts = 6

func (n *network) listHosts(hosts []int, most int) string {
	var names []string
	for _, host := range hosts[:min(len(hosts), most)] {
		names = append(names, n.Hosts[host])
	}
	if len(hosts) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ","), len(hosts)-most)
	}
	return strings.Join(names, ",")
}
