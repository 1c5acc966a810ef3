package compare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"example.com/osubench/analysis"
	"example.com/osubench/analysis/reading"
	"example.com/osubench/benchmarks/result"
)

// traits are the values that a side shows for each thing that can bear on its speed.
// Command lines are no trait, since they may hold secrets.
type traits map[string]map[string]bool

const hostOrder = "host order"

// mostListed bounds the items of one cell or sentence.
const mostListed = 6

// causes are the traits that change speed by themselves, the strongest first. The others follow by name.
var causes = []string{"transport", "number of ranks", hostOrder, "binding", "CPUs of the ranks", "single copy", "algorithm", "protocol"}

func (t traits) note(what, value string) {
	if value == "" {
		return
	}
	if t[what] == nil {
		t[what] = map[string]bool{}
	}
	t[what][value] = true
}

// noteCount leaves out 0, which means unknown.
func (t traits) noteCount(what string, n int) {
	if n > 0 {
		t.note(what, strconv.Itoa(n))
	}
}

// traitsOf takes those that vary by row from rows, and the runtime's settings from those named.
func traitsOf(s *Side, rows []*row, settings []string) traits {
	t := traits{}
	for _, r := range rows {
		for _, sample := range s.samples[r.key] {
			t.note("protocol", sample.Point.Protocol)
			t.note("algorithm", sample.Point.Algorithm)
		}
	}
	for _, run := range s.runs {
		t.noteRun(run)
		if recorded := len(run.Source.Command) > 0; recorded {
			for _, name := range settings {
				t.note("setting "+name, cmp.Or(run.Source.Env[name], "not set"))
			}
		}
	}
	return t
}

func (t traits) noteRun(run *result.Run) {
	p := run.Placement
	t.note("transport", transportOf(run))
	t.note("tool", run.Source.Tool)
	t.note("version", run.Source.Version)
	t.noteCount("number of hosts", p.Hosts)
	t.noteCount("cores for each rank", p.Threads)
	switch {
	case p.CPUMap != "":
		t.note("binding", "map "+p.CPUMap)
	case p.Bind == "none":
		t.note("binding", p.Bind)
	default:
		t.note("binding", strings.TrimSuffix(p.Bind+" to "+p.Level, " to "))
	}
	for _, host := range run.Hosts {
		t.note("host", host.Name)
		t.note("CPU model", host.CPUModel)
		t.note("kernel", host.Kernel)
		t.note("allowed CPUs", host.Allowed.String())
		t.note("CPU quota", map[bool]string{false: "none", true: fmt.Sprint(host.Quota)}[host.Quota > 0])
	}
	for _, launch := range run.Launches {
		t.noteCount("number of ranks", len(launch.Ranks))
		t.note(hostOrder, describeOrder(reading.HostOrder(&launch)))
		var masks []string
		for _, rank := range launch.Ranks {
			t.note("single copy", rank.SingleCopy)
			if !rank.CPUs.IsZero() {
				masks = append(masks, rank.CPUs.String())
			}
		}
		t.note("CPUs of the ranks", strings.Join(masks, ":"))
		for _, state := range launch.States {
			t.note("frequency governor", state.Governor)
		}
	}
}

// describeOrder is empty for one host. Two long orders that begin alike still read differently.
func describeOrder(hosts []string) string {
	switch {
	case len(hosts) < 2:
		return ""
	case len(hosts) > mostListed:
		return strings.Join(hosts[:mostListed], ",") + ",... " + reading.Checksum(hosts)
	}
	return strings.Join(hosts, ",")
}

// transportOf also knows that of a table that osubench printed on one host.
func transportOf(run *result.Run) string {
	switch p := run.Placement; {
	case p.Transport != "":
		return p.Transport
	case p.SharedMemoryOff:
		return "tcp"
	case run.Source.Tool == result.ToolOsubench && p.Hosts == 1 && !p.Emulated:
		return "shm"
	}
	return ""
}

// differences lists the traits that both sides record and that differ, at rows where they vary by row.
func (c *comparison) differences(rows []*row) (found []analysis.Difference) {
	var settings []string
	for _, run := range slices.Concat(c.base.runs, c.next.runs) {
		settings = slices.AppendSeq(settings, maps.Keys(run.Source.Env))
	}
	slices.Sort(settings)
	settings = slices.Compact(settings)
	base, next := traitsOf(c.base, rows, settings), traitsOf(c.next, rows, settings)
	if !maps.Equal(base["host"], next["host"]) { // other hosts are not another order
		delete(base, hostOrder)
	}
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(base)), func(what string) bool { return slices.Contains(causes, what) })
	for _, what := range slices.Concat(causes, others) {
		if base[what] != nil && next[what] != nil && !maps.Equal(base[what], next[what]) {
			found = append(found, analysis.Difference{What: what, Base: listValues(base[what]), New: listValues(next[what])})
		}
	}
	return found
}

func listValues(values map[string]bool) string { return listSome(slices.Sorted(maps.Keys(values))) }

// listSome joins the first few of items.
func listSome(items []string) string {
	if len(items) > mostListed {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:mostListed], ", "), len(items)-mostListed)
	}
	return strings.Join(items, ", ")
}
