package analysis

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/osubench/analysis/exhibit"
	"example.com/osubench/analysis/fabric"
	"example.com/osubench/benchmarks/result"
	"example.com/osubench/internal/words"
)

var slowLink = Detector{
	Name:    "slow-link",
	Topic:   Network,
	Doc:     "a host, a link or a group of hosts is slow on the network",
	Applies: hasLinks,
	Needs: func(p *Pass) string {
		if !hasLinks(p) {
			return "measured links: type diagnose network -hosts a,b,c"
		}
		return ""
	},
	Run: func(p *Pass) (findings []Finding) {
		networks := p.networks()
		for _, n := range networks {
			findings = append(findings, n.labelled(n.findings())...)
		}
		if len(networks) > 0 {
			findings = append(findings, networks[len(networks)-1].adviseOrders(p.Runs)...)
		}
		return findings
	},
	Assumes: func(p *Pass) (assumptions []string) {
		for _, n := range p.networks() {
			if text := fewHostsAssume[len(n.Hosts)]; text != "" && !slices.Contains(assumptions, text) {
				assumptions = append(assumptions, text)
			}
		}
		return assumptions
	},
	Show: func(p *Pass) (exhibits []exhibit.Exhibit) {
		for _, n := range p.networks() {
			exhibits = append(exhibits, n.matrix(fabric.Bandwidth), n.matrix(fabric.Latency))
		}
		return exhibits
	},
}

// fewHostsAssume has what so few hosts cannot show.
var fewHostsAssume = map[int]string{
	2: "The faster direction is taken to be sound: with two hosts, a link that is slow both ways cannot show.",
	3: "The fastest links are taken to be sound: with three hosts, two slow ones or a shared bottleneck cannot show.",
}

func hasLinks(p *Pass) bool {
	return slices.ContainsFunc(p.Runs, func(run *result.Run) bool {
		return slices.ContainsFunc(run.Launches, func(l result.Launch) bool { return l.Links != nil })
	})
}

// A network is one measurement of links, and what it shows.
type network struct {
	*result.Links
	*fabric.Judgement
	emulated bool
	// name tells it from the others, if there are any.
	name string
}

// networks judges the links once, and only for a detector that asks, since that is slow for many hosts.
func (p *Pass) networks() []*network {
	if p.judged == nil {
		p.judged = collectNetworks(p.Runs)
	}
	return p.judged
}

func collectNetworks(runs []*result.Run) (networks []*network) {
	for _, run := range runs {
		for _, launch := range run.Launches {
			if launch.Links != nil {
				networks = append(networks, &network{Links: launch.Links, Judgement: fabric.Judge(launch.Links), emulated: run.Placement.Emulated})
			}
		}
	}
	for i, n := range networks {
		if len(networks) > 1 {
			n.name = fmt.Sprintf("measurement %d of %d", i+1, len(networks))
		}
	}
	return networks
}

// label says what the figures are of, unless that is the one real network.
func (n *network) label() string {
	labels := []string{n.name}
	switch {
	case n.Simulated:
		labels = append(labels, "simulated")
	case n.emulated:
		labels = append(labels, "emulated nodes")
	}
	if label := strings.Trim(strings.Join(labels, ", "), ", "); label != "" {
		return " (" + label + ")"
	}
	return ""
}

func (n *network) labelled(findings []Finding) []Finding {
	for i := range findings {
		findings[i].Summary = strings.TrimSuffix(findings[i].Summary, ".") + n.label() + "."
	}
	return findings
}

// describe says what was measured.
func (n *network) describe() string {
	return fmt.Sprintf("One way, in %s of parallel pairs, followed by %s. A usual link has %s and %s, and a slow one is at least %s slower.",
		words.Count(fabric.Rounds(len(n.Hosts)), "round"), words.Count(len(n.Retests), "retest"),
		linkValue(fabric.Bandwidth, float64(n.Usual.Bandwidth)), linkValue(fabric.Latency, float64(n.Usual.Latency)), exhibit.Times.Format(n.Factor, 2))
}

func linkUnit(q fabric.Quantity) exhibit.Unit {
	if q == fabric.Latency {
		return exhibit.Microseconds
	}
	return exhibit.MegabytesPerSecond
}

func linkValue(q fabric.Quantity, value float64) string { return linkUnit(q).Format(value, 3) }

func (n *network) matrix(q fabric.Quantity) *exhibit.Matrix {
	name, values, caption := "Bandwidth", n.Bandwidth, n.describe()
	if q == fabric.Latency {
		name, values, caption = "Latency", n.Latency, "Half of the shortest round trip from the row's host to the column's."
	}
	m := &exhibit.Matrix{
		Heading: exhibit.Heading{Title: name + " between hosts" + n.label(), Caption: caption},
		Rows:    exhibit.Axis{Label: "From", Names: n.Hosts}, Columns: exhibit.Axis{Label: "To", Names: n.Hosts},
		Value: exhibit.Axis{Label: name, Unit: linkUnit(q), Log: true}, Flag: "confirmed slow",
	}
	for from, row := range values {
		cells := make([]float64, len(row))
		for to, value := range row {
			cells[to] = float64(value)
		}
		cells[from] = math.NaN()
		m.Cells = append(m.Cells, cells)
	}
	for _, fault := range n.Faults {
		if fault.Quantity == q && fault.Confirmed() && !isOversubscription(fault) {
			for _, f := range fault.Flows {
				m.Flagged = append(m.Flagged, [2]int{f.From, f.To})
			}
		}
	}
	return m
}
