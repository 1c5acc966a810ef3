package analysis

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/osubench/analysis/exhibit"
	"example.com/osubench/benchmarks/result"
	"example.com/osubench/internal/words"
	"example.com/osubench/runtime/topo"
)

// maxLayouts bounds the layouts that are worked out in full.
const maxLayouts = 4

// A Layout shows where the ranks of a host are, for hosts that are bound alike.
type Layout struct {
	// Hosts has a name, which may be empty, for each host. The ranks shown are those of the first.
	Hosts []string
	// Sockets has one entry if the sockets are unknown, and none if the layout is left out for brevity.
	Sockets [][]Seat
	// Cores means that each seat is a core and not a CPU, and Logical that they have hwloc's logical numbers.
	Cores, Logical bool
	// Guessed means that the host's CPUs are unknown, and the seats end at the highest in use.
	Guessed bool
}

// A Seat is a core, or a CPU where the cores are unknown.
type Seat struct {
	CPUs topo.CPUSet
	// Ranks can run on the seat. It is idle if there are none.
	Ranks []int
	// Doubled means that ranks or threads have to share it.
	Doubled bool
}

// Title names the hosts, and counts the seats that are doubled and idle.
func (l Layout) Title() string {
	title := cmp.Or(l.Hosts[0], "Host")
	if len(l.Hosts) > 1 {
		title += " and " + words.Count(len(l.Hosts)-1, "other") + " bound alike"
	}
	seats := slices.Concat(l.Sockets...)
	doubled, idle := 0, 0
	for _, seat := range seats {
		if seat.Doubled {
			doubled++
		} else if len(seat.Ranks) == 0 {
			idle++
		}
	}
	unit := "CPU"
	if l.Cores {
		unit = "core"
	}
	title += fmt.Sprintf(": %s, %d doubled, %d idle", words.Count(len(seats), unit), doubled, idle)
	if l.Guessed {
		title += " (up to the highest in use)"
	}
	if l.Logical {
		title += " (logical numbers)"
	}
	return title
}

// NotDrawn counts the hosts of the layouts that are left out for brevity, or is empty.
func NotDrawn(layouts []Layout) string {
	omitted := 0
	for _, l := range layouts {
		if l.Sockets == nil {
			omitted += len(l.Hosts)
		}
	}
	if omitted == 0 {
		return ""
	}
	return fmt.Sprintf("Not drawn: %s, bound in other ways.", words.Count(omitted, "more host"))
}

// Tile gives the ranks of s as "3", "0,7", or "6x" for six of them.
func (s Seat) Tile() exhibit.Tile {
	tile := exhibit.Tile{CPU: s.CPUs.List()[0], Doubled: s.Doubled}
	switch len(s.Ranks) {
	case 0:
	case 1:
		tile.Ranks = fmt.Sprint(s.Ranks[0])
	case 2:
		tile.Ranks = fmt.Sprintf("%d,%d", s.Ranks[0], s.Ranks[1])
	default:
		tile.Ranks = fmt.Sprintf("%dx", len(s.Ranks))
	}
	return tile
}

func drawLayouts(bindings []*binding) []Layout {
	var faulty, sound []*binding
	doubled := map[*binding]topo.CPUSet{}
	for _, b := range bindings {
		if doubled[b] = b.doubledCPUs(); doubled[b].IsZero() {
			sound = append(sound, b)
		} else {
			faulty = append(faulty, b)
		}
	}
	layouts := make([]Layout, len(bindings))
	for i, b := range slices.Concat(faulty, sound) {
		layouts[i] = Layout{
			Cores:   len(b.machine.Cores) > 0 || b.numbering == result.LogicalCores,
			Logical: b.numbering != "", Guessed: !b.knowsCPUs(),
		}
		for _, h := range b.hosts {
			layouts[i].Hosts = append(layouts[i].Hosts, h.name)
		}
		if i < maxLayouts {
			layouts[i].Sockets = b.sockets(doubled[b])
		}
	}
	return layouts
}

func (b *binding) doubledCPUs() (cpus topo.CPUSet) {
	onCPUs, _ := findCrowds(b.masks, 1)
	onCores, _ := b.sharedCores()
	for _, c := range slices.Concat(onCPUs, onCores) {
		cpus = cpus.Union(c.cpus)
	}
	for _, s := range b.squeezes() {
		cpus = cpus.Union(s.cpus)
	}
	return cpus
}

func (b *binding) sockets(doubled topo.CPUSet) [][]Seat {
	units := b.machine.Cores
	if len(units) == 0 {
		for cpu := range b.used.Union(b.idle()).All() {
			units = append(units, topo.NewCPUSet(cpu))
		}
	}
	sockets := make([][]Seat, max(len(b.machine.Packages), 1))
	for _, cpus := range units {
		seat := Seat{CPUs: cpus, Doubled: cpus.Overlaps(doubled)}
		for i, mask := range b.masks {
			if mask.Overlaps(cpus) {
				seat.Ranks = append(seat.Ranks, b.hosts[0].ranks[i].Rank)
			}
		}
		socket := max(slices.IndexFunc(b.machine.Packages, cpus.Overlaps), 0)
		sockets[socket] = append(sockets[socket], seat)
	}
	return sockets
}
