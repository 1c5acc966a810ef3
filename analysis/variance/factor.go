package variance

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"example.com/osubench/analysis/reading"
	"example.com/osubench/analysis/stats"
	"example.com/osubench/benchmarks/result"
)

// A Kind is something that launches can differ in.
type Kind string

// The kinds. File stands for whatever else differs from file to file.
const (
	File         Kind = "file"
	HostOrder    Kind = "host order"
	OneHost      Kind = "host"
	HostSet      Kind = "the choice of hosts"
	Binding      Kind = "binding"
	Transport    Kind = "the transport"
	Settings     Kind = "the runtime's settings"
	Version      Kind = "the version"
	Governor     Kind = "the frequency governor"
	MachineState Kind = "the machine's state"
	Load         Kind = "other load on the hosts"
	Steal        Kind = "CPU time taken by the hypervisor"
	TimeOfDay    Kind = "the time of day"
)

// IsChosen tells what a job is given from what it meets.
func (k Kind) IsChosen() bool {
	return !slices.Contains([]Kind{File, MachineState, Load, Steal, TimeOfDay}, k)
}

// A Factor parts the launches of a measure into groups.
type Factor struct {
	Kind Kind
	// Host is that of a [OneHost] factor.
	Host string
	// Levels names the groups, and Examples a file of each.
	Levels, Examples []string
	Grouping         stats.Grouping
	// suspect, if set, is the level that has to be the slower for the factor to make sense.
	suspect string
}

func (f Factor) String() string { return strings.TrimSpace(string(f.Kind) + " " + f.Host) }

// A factorList gathers the ways to part some launches.
type factorList struct {
	launches []*Launch
	factors  []Factor
	seen     map[string]bool
}

// add takes a factor that every launch records, that varies, and that is not yet there under another threshold.
func (list *factorList) add(f Factor, levelOf func(launch int) string) {
	numbers := map[string]int{}
	for i, l := range list.launches {
		level := levelOf(i)
		if level == "" {
			return
		}
		if _, known := numbers[level]; !known {
			numbers[level], f.Levels, f.Examples = len(f.Levels), append(f.Levels, level), append(f.Examples, l.File)
		}
		f.Grouping = append(f.Grouping, numbers[level])
	}
	if key := fmt.Sprint(f.String(), f.Grouping); len(f.Levels) > 1 && !list.seen[key] {
		list.seen[key], list.factors = true, append(list.factors, f)
	}
}

// addEither adds a factor of two levels, of which the first is to be the slower.
func (list *factorList) addEither(f Factor, slow, fast string, isSlow func(launch int) bool) {
	f.suspect = slow
	list.add(f, func(i int) string {
		if isSlow(i) {
			return slow
		}
		return fast
	})
}

func (m *Measure) factors() []Factor {
	list := &factorList{launches: m.Launches, seen: map[string]bool{}}
	add := func(kind Kind, levelOf func(*Launch) string) {
		list.add(Factor{Kind: kind}, func(i int) string { return levelOf(m.Launches[i]) })
	}
	add(File, func(l *Launch) string { return l.File })
	if m.states != nil {
		list.add(Factor{Kind: MachineState}, func(i int) string { return m.states[i].String() })
	}
	list.addHosts()
	add(Binding, bindingOf)
	add(Transport, func(l *Launch) string { return l.Run.Placement.Transport })
	add(Settings, settingsOf)
	add(Version, func(l *Launch) string { return strings.TrimSpace(l.Run.Source.Tool + " " + l.Run.Source.Version) })
	add(Governor, governorsOf)
	list.addAmount(Load, otherLoad, "of the CPUs", 0.25, 0.5, 1, 2, 4)
	list.addAmount(Steal, stolenShare, "of the time", 0.05, 0.1, 0.2, 0.4)
	list.addHours()
	return list.factors
}

func (list *factorList) addHosts() {
	launches := list.launches
	orders, sets := make([]string, len(launches)), make([][]string, len(launches))
	orderOfSet, isReordered, all := map[string]string{}, false, map[string]bool{}
	for i, l := range launches {
		orders[i], sets[i] = strings.Join(reading.HostOrder(l.Launch), ","), l.hostSet()
		set := strings.Join(sets[i], ",")
		isReordered = isReordered || cmp.Or(orderOfSet[set], orders[i]) != orders[i]
		orderOfSet[set] = orders[i]
		for _, host := range sets[i] {
			all[host] = true
		}
	}
	if slices.Contains(orders, "") {
		return
	}
	if isReordered {
		list.add(Factor{Kind: HostOrder}, func(i int) string { return orders[i] })
	}
	for _, host := range slices.Sorted(maps.Keys(all)) {
		list.addEither(Factor{Kind: OneHost, Host: host}, "with "+host, "without "+host, func(i int) bool {
			_, has := slices.BinarySearch(sets[i], host)
			return has
		})
	}
	list.add(Factor{Kind: HostSet}, func(i int) string { return strings.Join(sets[i], ",") })
}

func (list *factorList) addAmount(kind Kind, amountOf func(*Launch) float64, of string, thresholds ...float64) {
	amounts := make([]float64, len(list.launches))
	for i, l := range list.launches {
		amounts[i] = amountOf(l)
	}
	for _, t := range thresholds {
		share := fmt.Sprintf("%.0f%% %s", 100*t, of)
		list.addEither(Factor{Kind: kind}, "over "+share, "under "+share, func(i int) bool { return amounts[i] > t })
	}
}

// addHours adds each stretch of whole hours, by the clock that the launches recorded, unless all ran at one sitting.
func (list *factorList) addHours() {
	const sitting = 2 * time.Hour
	launches := list.launches
	if first := launches[0].Start; first.IsZero() || launches[len(launches)-1].Start.Sub(first) < sitting {
		return
	}
	var hours []int
	for _, l := range launches {
		hours = append(hours, l.Start.Hour())
	}
	used := slices.Compact(slices.Sorted(slices.Values(hours)))
	stretch := func(first, last int) string { return fmt.Sprintf("%02d:00 to %02d:59", first, last) }
	for first := 1; first < len(used); first++ {
		for last := first; last < len(used); last++ {
			list.add(Factor{Kind: TimeOfDay}, func(i int) string {
				if used[first] <= hours[i] && hours[i] <= used[last] {
					return stretch(used[first], used[last])
				}
				return stretch(used[(last+1)%len(used)], used[first-1])
			})
		}
	}
}

// bindingOf writes the ranks' CPUs as --cpu-map takes them.
func bindingOf(l *Launch) string {
	masks := make([]string, len(l.Ranks))
	for i, rank := range l.Ranks {
		if masks[i] = rank.CPUs.String(); rank.CPUs.IsZero() {
			return ""
		}
	}
	return strings.Join(masks, ":")
}

func settingsOf(l *Launch) string {
	var settings []string
	for name, value := range l.Run.Source.Env {
		// The transport, where it is recorded, stands for the settings that choose it.
		if l.Run.Placement.Transport == "" || name != "OSUBENCH_SHM" && name != "OSUBENCH_EMULATE_NODES" {
			settings = append(settings, name+"="+value)
		}
	}
	slices.Sort(settings)
	return cmp.Or(strings.Join(settings, " "), "at their defaults")
}

func governorsOf(l *Launch) string {
	var governors []string
	for _, state := range l.States {
		governors = append(governors, state.Governor)
	}
	slices.Sort(governors)
	return strings.Join(slices.Compact(governors), ",")
}

// otherLoad is the most load for each CPU of a host, beyond what the job's own earlier launches leave in the average.
func otherLoad(l *Launch) float64 {
	ranks := map[string]float64{}
	for _, rank := range l.Ranks {
		ranks[rank.Host]++
	}
	return l.worstPerCPU(func(s result.HostState) float64 { return orZero(s.Load) - ranks[s.Host] })
}

func stolenShare(l *Launch) float64 {
	if l.WallSeconds <= 0 {
		return 0
	}
	return l.worstPerCPU(func(s result.HostState) float64 { return orZero(s.StealSeconds) / l.WallSeconds })
}

func (l *Launch) worstPerCPU(amountOf func(result.HostState) float64) (worst float64) {
	cpus := map[string]int{}
	for _, h := range l.Run.Hosts {
		cpus[h.Name] = h.Allowed.Len()
	}
	for _, state := range l.States {
		if n := cpus[state.Host]; n > 0 {
			worst = max(worst, amountOf(state)/float64(n))
		}
	}
	return worst
}

func orZero(amount *float64) float64 {
	if amount == nil {
		return 0
	}
	return *amount
}
