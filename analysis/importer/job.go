package importer

import (
	"cmp"
	"slices"
	"strings"

	"example.com/osubench/benchmarks/result"
	"example.com/osubench/runtime/topo"
)

// absent stands for a number that a record does not give.
const absent = -1

// A sighting is what one record says about a process, or about one of its threads.
type sighting struct {
	// rank may be absent, and the process is then known by its pid.
	rank, pid int
	host      string
	// thread identifies a thread, and is empty for a record of the whole process.
	thread           string
	cpus             topo.CPUSet
	numbering        result.Numbering
	unbound, sampled bool
	// machine, if set, describes the host. It is called once for each.
	machine func() result.Host
}

type processKey struct {
	rank, pid int
	host      string
}

func (s sighting) key() processKey {
	if s.rank != absent {
		return processKey{rank: s.rank}
	}
	return processKey{absent, s.pid, s.host}
}

// A job gathers the records of one form, until they show that another job has begun.
type job struct {
	form     *recordForm
	source   result.Source
	ranks    []result.Rank
	hosts    []result.Host
	ranksAt  map[processKey]int
	pidAt    map[int]int
	threadAt map[threadKey]int
	hostSeen map[string]bool
}

type threadKey struct {
	process int // index into ranks
	thread  string
}

func newJob(form *recordForm, numbering result.Numbering) *job {
	return &job{
		form: form, source: result.Source{Tool: form.tool, Numbering: numbering},
		ranksAt: map[processKey]int{}, pidAt: map[int]int{}, threadAt: map[threadKey]int{}, hostSeen: map[string]bool{},
	}
}

// excludes reports whether s must be of another job. A rank or thread is listed
// once in a job, but one that is known by its pid may be listed again when it moves.
func (j *job) excludes(s sighting) bool {
	if !s.unbound && j.source.Numbering != s.numbering && !j.ranks[len(j.ranks)-1].Unbound {
		return true
	}
	i, known := j.ranksAt[s.key()]
	if !known || s.pid > 0 && s.pid == j.ranks[i].PID {
		return false
	}
	_, threadKnown := j.threadAt[threadKey{i, s.thread}]
	return s.thread == "" || threadKnown || s.host != j.ranks[i].Host || s.pid > 0
}

func (j *job) add(s sighting, origin result.Origin) {
	j.source.Numbering = cmp.Or(j.source.Numbering, s.numbering)
	// A copy lets go of the unwrapped lines that the name is part of.
	host := strings.Clone(s.host)
	if s.machine != nil && !j.hostSeen[host] {
		machine := s.machine()
		machine.Name, j.hostSeen[host] = host, true
		j.hosts = append(j.hosts, machine)
	}
	i, known := j.ranksAt[s.key()]
	if !known {
		i, j.ranksAt[s.key()] = len(j.ranks), len(j.ranks)
		j.ranks = append(j.ranks, result.Rank{Rank: s.rank, Host: host, PID: max(s.pid, 0), Sampled: s.sampled, Origin: origin})
		j.pidAt[s.pid] = i
	}
	rank := &j.ranks[i]
	rank.CPUs, rank.Unbound = s.cpus, s.unbound
	if s.thread == "" {
		return
	}
	key := threadKey{i, strings.Clone(s.thread)}
	at, known := j.threadAt[key]
	if !known {
		at, j.threadAt[key] = len(rank.Threads), len(rank.Threads)
		rank.Threads = append(rank.Threads, result.Thread{ID: at})
		if !strings.HasPrefix(s.thread, "0x") {
			rank.Threads[at].ID = decimal(s.thread)
		}
	}
	rank.Threads[at].CPUs = s.cpus
}

// finish gives each process the CPUs of all its threads, and a rank if it has none.
func (j *job) finish() {
	unused := 0
	for _, rank := range j.ranks {
		unused = max(unused, rank.Rank+1)
	}
	for i := range j.ranks {
		rank := &j.ranks[i]
		rank.CPUs = rank.Reach()
		if rank.Rank == absent {
			rank.Rank, unused = unused, unused+1
		}
	}
}

// absorb takes in later if that is a second account of j's processes: they have
// the same pids, or else the same ranks and hosts with CPUs that agree. A later
// account is nearer the truth, since a library or a wrapper may bind a rank again.
func (j *job) absorb(later *job) bool {
	if later.form == j.form || len(later.ranks) > len(j.ranks) || j.source.Numbering != later.source.Numbering {
		return false
	}
	sameLauncher := later.source.Tool == "" || later.source.Tool == j.source.Tool
	twins := make([]int, len(later.ranks))
	for n, rank := range later.ranks {
		i, known := j.pidAt[rank.PID]
		if !known || rank.PID == 0 {
			i, known = j.ranksAt[processKey{rank: rank.Rank}]
			known = known && sameLauncher && len(later.ranks) == len(j.ranks) && agree(j.ranks[i], rank)
		}
		if !known || rank.Host != "" && j.ranks[i].Host != "" && shortName(rank.Host) != shortName(j.ranks[i].Host) {
			return false
		}
		twins[n] = i
	}
	for n, rank := range later.ranks {
		twin := &j.ranks[twins[n]]
		if rank.Threads != nil {
			twin.Threads = rank.Threads
		}
		if !rank.Sampled {
			twin.Unbound = twin.Unbound && (twin.CPUs.IsZero() || twin.CPUs.Minus(rank.CPUs).IsZero())
			twin.CPUs, twin.Origin = rank.CPUs, rank.Origin
			continue
		}
		// Where the threads happened to be says less than the mask that holds them.
		for t := range twin.Threads {
			twin.Threads[t].CPUs = twin.CPUs
		}
	}
	j.source.Tool = cmp.Or(later.source.Tool, j.source.Tool)
	return true
}

func agree(first, second result.Rank) bool {
	if first.PID > 0 && second.PID > 0 {
		return false
	}
	if len(second.Threads) > 0 {
		return second.CPUs.Minus(first.CPUs).IsZero()
	}
	return second.CPUs.Equal(first.CPUs)
}

func shortName(host string) string {
	name, _, _ := strings.Cut(host, ".")
	return name
}

// runsOf returns a run for each job, in the order of the text. A job whose
// launcher is unknown takes the one that is named last before it.
func runsOf(jobs []*job) []*result.Run {
	slices.SortStableFunc(jobs, func(a, b *job) int { return cmp.Compare(a.ranks[0].Origin.Line, b.ranks[0].Origin.Line) })
	var kept []*job
	for _, j := range jobs {
		j.finish()
		if len(kept) == 0 || !kept[len(kept)-1].absorb(j) {
			kept = append(kept, j)
		}
	}
	runs := make([]*result.Run, len(kept))
	for i, j := range kept {
		if i > 0 {
			j.source.Tool = cmp.Or(j.source.Tool, kept[i-1].source.Tool)
		}
		runs[i] = &result.Run{Source: j.source, Hosts: j.hosts, Launches: []result.Launch{{Ranks: j.ranks}}}
	}
	return runs
}
