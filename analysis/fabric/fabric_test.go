package fabric_test

import (
	"bytes"
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/osubench/analysis"
	"example.com/osubench/analysis/fabric"
	"example.com/osubench/analysis/importer"
	"example.com/osubench/benchmarks/result"
	"example.com/osubench/runtime/timeline"
)

var seeds = flag.Int("seeds", 0, "simulate so many trees of 1,024 hosts for each fault, in place of a few of 128")

func analyze(tb testing.TB, runs ...*result.Run) []analysis.Finding {
	tb.Helper()
	report, err := analysis.Analyze(runs, analysis.Network.Detectors(), analysis.Options{})
	if err != nil {
		tb.Fatal(err)
	}
	return report.Findings
}

func runOf(links *result.Links) *result.Run {
	return &result.Run{Launches: []result.Launch{{Links: links}}}
}

// says reports whether the findings that are more than suspected match the patterns, one each.
func says(findings []analysis.Finding, patterns ...string) (got string, ok bool) {
	for _, f := range findings {
		if f.Confidence != analysis.Suspected {
			got += fmt.Sprintf("%s: %s\n", f.Severity, f.Summary)
		}
	}
	var want string
	for _, pattern := range patterns {
		want += pattern + `.*\(simulated\)\.\n`
	}
	return got, regexp.MustCompile(`\A` + want + `\z`).MatchString(got)
}

const oversubscribed = `info: The hosts form \d+ groups.* fine for one pair alone`

// Each injects a fault at host h or its switch, and returns the findings that are due.
var faults = []struct {
	name   string
	inject func(t *tree, h int) []string
}{
	{"healthy", func(*tree, int) []string { return nil }},
	{"healthy, very noisy", func(t *tree, _ int) []string { t.noise, t.upsets = 0.2, 0.1; return nil }},
	{"host sends at a half", func(t *tree, h int) []string { t.sends[h] /= 2; return hostIs(h, "sends slowly") }},
	{"host sends at a tenth", func(t *tree, h int) []string { t.sends[h] /= 10; return hostIs(h, "sends slowly") }},
	{"host receives at a tenth", func(t *tree, h int) []string { t.receives[h] /= 10; return hostIs(h, "receives slowly") }},
	{"host at a tenth both ways, very noisy", func(t *tree, h int) []string {
		t.sends[h], t.receives[h], t.noise, t.upsets = hostRate/10, hostRate/10, 0.2, 0.1
		return hostIs(h, "sends and receives slowly")
	}},
	{"host adds 200 us", func(t *tree, h int) []string { t.delay[h] = 200; return hostIs(h, "has high latency") }},
	{"link at a twentieth", slowLink},
	{"uplink at an eighth", func(t *tree, h int) []string {
		t.up[t.leafOf[h]] /= 8
		t.down[t.leafOf[h]] /= 8
		return groupIs(t, h, "between them and the other hosts is fine for one pair alone")
	}},
	{"uplink at a tenth of a host, outwards", func(t *tree, h int) []string {
		t.up[t.leafOf[h]] = hostRate / 10
		return groupIs(t, h, "from them to the other hosts is slow even for one pair alone")
	}},
	{"oversubscribed", func(t *tree, _ int) []string { t.oversubscribe(4); return []string{oversubscribed} }},
	{"oversubscribed, host sends at a tenth", func(t *tree, h int) []string {
		t.oversubscribe(4)
		t.sends[h] /= 10
		return append(hostIs(h, "sends slowly"), oversubscribed)
	}},
	{"oversubscribed, link at a twentieth", func(t *tree, h int) []string {
		t.oversubscribe(4)
		return append(slowLink(t, h), oversubscribed)
	}},
	{"oversubscribed, uplink at a quarter of the others", func(t *tree, h int) []string {
		t.oversubscribe(4)
		t.up[t.leafOf[h]] /= 4
		t.down[t.leafOf[h]] /= 4
		return append(groupIs(t, h, "between them and the other hosts is fine for one pair alone"), oversubscribed)
	}},
}

func hostIs(h int, what string) []string {
	return []string{fmt.Sprintf("warning: Host n%d %s", h, what)}
}

func groupIs(t *tree, h int, what string) []string {
	size := len(t.leafOf) / len(t.up)
	return []string{fmt.Sprintf(`warning: Hosts n%d,\S* and %d more .*%s`, t.leafOf[h]*size, size-6, what)}
}

func slowLink(t *tree, h int) []string {
	other := (h + 1 + t.random.IntN(len(t.leafOf)-1)) % len(t.leafOf)
	t.limits[result.Flow{From: h, To: other}] = hostRate / 20
	return []string{fmt.Sprintf("warning: The link from n%d to n%d is slow", h, other)}
}

func TestSimulatedFatTrees(t *testing.T) {
	hosts, perLeaf, trees := 128, 16, 3
	if *seeds > 0 {
		hosts, perLeaf, trees = 1024, 32, *seeds
	}
	for i, fault := range faults {
		right, retests := 0, 0
		for seed := range trees {
			tree := newTree(hosts, perLeaf, uint64(1000*i+seed))
			want := fault.inject(tree, tree.random.IntN(hosts))
			links := tree.survey(t)
			retests = max(retests, len(links.Retests))
			if got, ok := says(analyze(t, runOf(links)), want...); ok {
				right++
			} else {
				t.Errorf("%s, seed %d: want %q, got\n%s", fault.name, seed, want, got)
			}
		}
		t.Logf("%s: %d of %d right, at most %d retests", fault.name, right, trees, retests)
	}
}

func TestFewHosts(t *testing.T) {
	for name, c := range map[string]struct {
		hosts, perLeaf int
		inject         func(*tree)
		want           []string
	}{
		"two, one way":   {2, 2, func(t *tree) { t.sends[1] = 10 }, []string{"warning: The link from n1 to n0 is slow"}},
		"two, both ways": {2, 2, func(t *tree) { t.sends[1], t.receives[1] = 10, 10 }, nil},
		"three":          {3, 3, func(t *tree) { t.sends[1], t.receives[1] = 10, 10 }, hostIs(1, "sends and receives slowly")},
		"three, two senders": {3, 3, func(t *tree) { t.sends[0], t.sends[1] = 10, 10 },
			append(hostIs(0, "sends slowly"), hostIs(1, "sends slowly")...)},
		"four, starved of acknowledgements": {4, 4, func(t *tree) { t.receives[1], t.sends[1] = 0.1, 500 }, hostIs(1, "receives slowly")},
		"four, a link": {4, 4, func(t *tree) { t.limits[result.Flow{From: 1, To: 3}], t.limits[result.Flow{From: 3, To: 1}] = 10, 10 },
			[]string{"warning: The link between n1 and n3 is slow both ways"}},
		"two switches": {4, 2, func(t *tree) { t.up[0], t.down[0] = 100, 100 },
			[]string{"warning: Hosts n0,n1 are behind.*between them and the other hosts is slow even"}},
	} {
		tree := newTree(c.hosts, c.perLeaf, 1)
		c.inject(tree)
		if got, ok := says(analyze(t, runOf(tree.survey(t))), c.want...); !ok {
			t.Errorf("%s: want %q, got\n%s", name, c.want, got)
		}
	}
}

func TestNoiseOnFewHostsIsNoFault(t *testing.T) {
	for seed := range 500 {
		tree := newTree(2+seed%7, 8, uint64(seed))
		tree.noise, tree.upsets = 0.2, 0.15
		if got, ok := says(analyze(t, runOf(tree.survey(t)))); !ok {
			t.Errorf("seed %d: %s", seed, got)
		}
	}
}

func TestEveryPairMeetsOnceEachWay(t *testing.T) {
	for n := 2; n <= 13; n++ {
		tree, steps, met := newTree(n, n, 1), 0, map[result.Flow]bool{}
		tree.upsets = 0
		_, err := fabric.Survey(make([]string, n), func(flows []result.Flow) ([]result.LinkSample, error) {
			for _, f := range flows {
				met[f] = true
			}
			steps++
			return tree.measure(flows)
		}, func(string) {})
		if want := 2 * (n - 1 + n%2); err != nil || steps != want || len(met) != n*(n-1) {
			t.Errorf("%d hosts: %d flows in %d steps, want %d; %v", n, len(met), steps, want, err)
		}
	}
}

func TestRetestsAreBoundedAndTheRestIsTold(t *testing.T) {
	tree := newTree(200, 20, 1)
	for host := range 80 {
		tree.sends[host] /= 10
	}
	links := tree.survey(t)
	findings := analyze(t, runOf(links))
	if last := findings[len(findings)-1]; len(links.Retests) != fabric.MaxRetests || len(findings) != 51 ||
		last.Severity != analysis.Info || !strings.Contains(last.Evidence[0], "199 links from n50") {
		t.Errorf("%d retests and %d findings, the last %.300v", len(links.Retests), len(findings), last.Summary)
	}
}

// ringJob has a rank on each of hosts, which sends to the next.
func ringJob(hosts []int) *result.Run {
	var ranks []result.Rank
	for rank, host := range hosts {
		next := timeline.Peer{Rank: (rank + 1) % len(hosts), SentMessages: 1000, SentBytes: 1 << 30}
		ranks = append(ranks, result.Rank{Rank: rank, Host: fmt.Sprint("n", host), Counters: timeline.Counters{Peers: []timeline.Peer{next}}})
	}
	return &result.Run{Launches: []result.Launch{{Ranks: ranks}}}
}

// proposal returns the last finding's summary, and the hosts in its fix.
func proposal(tb testing.TB, links *result.Links, job *result.Run) (summary string, hosts []int) {
	tb.Helper()
	findings := analyze(tb, runOf(links), job)
	last := findings[len(findings)-1]
	if _, list, found := strings.Cut(last.Fix, "order: "); found {
		for name := range strings.SplitSeq(list, ",") {
			hosts = append(hosts, slices.Index(links.Hosts, name))
		}
	}
	return last.Summary, hosts
}

func TestHostOrder(t *testing.T) {
	tree := newTree(6, 6, 1)
	if summary, _ := proposal(t, tree.survey(t), ringJob([]int{0, 1, 2, 3})); !strings.Contains(summary, "order does not matter") {
		t.Errorf("on a sound network: %s", summary)
	}
	tree.sends[2] = 10
	links := tree.survey(t)
	if summary, hosts := proposal(t, links, ringJob([]int{0, 1, 2, 3})); len(hosts) != 4 || slices.Contains(hosts, 2) || !strings.Contains(summary, "predicted") {
		t.Errorf("with hosts to spare: %s %v", summary, hosts)
	}
	if summary, _ := proposal(t, links, ringJob([]int{0, 1, 2, 3, 4, 5})); !strings.Contains(summary, "order does not matter") {
		t.Errorf("with none to spare: %s", summary)
	}
	if summary, _ := proposal(t, links, ringJob([]int{0, 1, 2, 3, 4, 5, 6})); !strings.Contains(summary, "7 hosts where 6 were measured") {
		t.Errorf("with too few: %s", summary)
	}
}

func TestHostOrderKeepsARingWithinSwitches(t *testing.T) {
	hosts, perLeaf := 128, 16
	if *seeds > 0 {
		hosts, perLeaf = 1024, 32
	}
	tree := newTree(hosts, perLeaf, 1)
	tree.oversubscribe(4)
	crossings := func(order []int) (n int) {
		for i, host := range order {
			if tree.leafOf[host] != tree.leafOf[order[(i+1)%len(order)]] {
				n++
			}
		}
		return n
	}
	shuffled := tree.random.Perm(hosts)
	summary, order := proposal(t, tree.survey(t), ringJob(shuffled))
	t.Logf("%d hops between switches become %d. %s", crossings(shuffled), crossings(order), summary)
	if len(slices.Compact(slices.Sorted(slices.Values(order)))) != hosts || crossings(order) > 2*hosts/perLeaf {
		t.Errorf("proposed %v", order)
	}
}

// BenchmarkJudgeFile reads and judges the file of 1,024 hosts.
func BenchmarkJudgeFile(b *testing.B) {
	tree := newTree(1024, 32, 1)
	tree.oversubscribe(4)
	tree.sends[77] /= 10
	var file bytes.Buffer
	if err := result.Encode(&file, runOf(tree.survey(b))); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		runs, err := importer.Read("links.json", bytes.NewReader(file.Bytes()))
		if err != nil {
			b.Fatal(err)
		}
		analyze(b, runs...)
	}
	b.ReportMetric(float64(file.Len())/1e6, "MB/file")
}
