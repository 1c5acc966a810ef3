package experiment

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/osubench/analysis"
	"example.com/osubench/benchmarks/result"
	"example.com/osubench/internal/words"
	"example.com/osubench/runtime/topo"
)

var rebind = &remedy{
	name: "rebind", action: "Rebinding",
	answers: []string{"oversubscribed", "duplicate-binding", "threads-squeezed", "smt-sharing", "unbound"},
	plan: func(_ *study, t *trial, f analysis.Finding) (treatment, error) {
		moved, err := place(t, topo.CPUSet{})
		if err != nil {
			return treatment{}, err
		}
		// A library decides at start-up whether to spin, by the mask that it then has. So what
		// confined the ranks is taken out where it can be found, before they are moved from outside.
		moved.edits = append(moved.edits, unconfine)
		moved.variables = present(t, mapVariables)
		isPlaced := moved.tookEffect
		moved.tookEffect = func(changed *trial) bool {
			// The fault may be on another host. But a confined launcher reports too few CPUs wherever its ranks were moved.
			return isPlaced(changed) && (!changed.shows(f.ID) || f.ID == "oversubscribed" && !areApart(localRanks(t), topo.CPUSet{}))
		}
		switch f.ID {
		case "oversubscribed": // the host has CPUs enough, so its advice to start fewer ranks is wrong
			moved.cause, moved.fix = describeCrowding(localRanks(t), moved.masks), "Remove whatever confines the launcher to so few CPUs."
		case "duplicate-binding":
			moved.cause, moved.fix = describeCrowding(localRanks(t), moved.masks), "Remove any wrapper or flag that confines the ranks. "+f.Fix
		}
		return moved, nil
	},
}

var moveAway = &remedy{
	name: "move", action: "Moving off the disturbed CPUs", answers: []string{"jitter"},
	// A loss too brief for a warning is worth a try where there are CPUs to spare.
	hunch: func(_ *study, t *trial) (analysis.Finding, bool) {
		i := slices.IndexFunc(t.report.Findings, func(f analysis.Finding) bool { return f.ID == "jitter" && len(f.CPUs) > 0 })
		if i < 0 {
			return analysis.Finding{}, false
		}
		_, err := place(t, topo.NewCPUSet(t.report.Findings[i].CPUs...))
		return t.report.Findings[i], err == nil
	},
	plan: func(s *study, t *trial, f analysis.Finding) (treatment, error) {
		if len(f.CPUs) == 0 {
			return treatment{}, errors.New("no CPU was seen to be disturbed, so there is none to move away from")
		}
		if merge(changesOf(s.faults)...).masks != nil {
			return treatment{}, errors.New("the ranks are being rebound already; run this again once their binding is fixed")
		}
		return place(t, topo.NewCPUSet(f.CPUs...))
	},
}

var mapVariables = map[string]string{"I_MPI_PIN_PROCESSOR_LIST": "", "MV2_CPU_MAPPING": "", "MVP_CPU_MAPPING": ""}

func localRanks(t *trial) []result.Rank {
	host, _ := os.Hostname()
	return slices.DeleteFunc(slices.Clone(t.launch().Ranks), func(r result.Rank) bool { return r.Host != host || r.CPUs.IsZero() })
}

var cpuMapFlag = flagNamed("cpu-map")

// place gives each of this host's ranks CPUs of its own, among those that this process may use.
func place(t *trial, avoid topo.CPUSet) (treatment, error) {
	ranks, threads := localRanks(t), 1
	if len(ranks) == 0 {
		return treatment{}, errors.New("no rank was seen on this host; run diagnose on a host that has some")
	}
	for _, rank := range ranks {
		threads = max(threads, len(rank.Threads))
	}
	machine, err := topo.Local()
	if err != nil {
		return treatment{}, err
	}
	free := machine.CPUs().Minus(avoid)
	if need := len(ranks) * threads; free.Len() < need {
		return treatment{}, fmt.Errorf("the ranks need %s, and diagnose has %d to give them", words.Count(need, "CPU"), free.Len())
	}
	if machine, err = machine.Restrict(free); err != nil {
		return treatment{}, err
	}
	masks, err := machine.Plan(topo.Request{Ranks: len(ranks), Threads: threads}, nil)
	if err != nil {
		return treatment{}, err
	}
	moved := treatment{change: change{masks: map[int]topo.CPUSet{}}}
	var cpuMap []string
	for i, rank := range ranks {
		moved.masks[rank.Rank], cpuMap = masks[i], append(cpuMap, masks[i].String())
	}
	moved.edits = []edit{func(words []string, _ func(string) string) {
		setFlag(words, cpuMapFlag, always(strings.Join(cpuMap, ":")))
	}}
	moved.tookEffect = func(changed *trial) bool {
		now := localRanks(changed)
		planned := !slices.ContainsFunc(now, func(r result.Rank) bool { return !r.CPUs.Equal(moved.masks[r.Rank]) })
		// The tasks of srun are not ours to move, and go where its own flag puts them.
		return len(now) == len(ranks) && (planned || areApart(now, avoid) && !areApart(ranks, avoid))
	}
	return moved, nil
}

// areApart reports whether ranks share no CPU with each other or with taken.
func areApart(ranks []result.Rank, taken topo.CPUSet) bool {
	for _, rank := range ranks {
		if rank.CPUs.Overlaps(taken) {
			return false
		}
		taken = taken.Union(rank.CPUs)
	}
	return true
}

var numactlFlag, hydraFlag, slurmFlag = flagNamed("C|physcpubind"), flagNamed("bind-to|binding"), flagNamed("cpu[-_]bind")

// unconfine takes out taskset, and the lists of CPUs given to numactl, Hydra and srun.
func unconfine(words []string, _ func(string) string) {
	setFlag(words, hydraFlag, func(value string) string {
		if strings.HasPrefix(value, "user:") {
			return "core"
		}
		return value
	})
	for i, word := range words {
		rest := words[i+1:]
		switch filepath.Base(word) {
		case "srun":
			setFlag(rest, slurmFlag, always("cores"))
		case "numactl":
			setFlag(rest[:min(len(rest), 1+flagsAhead(rest))], numactlFlag, always(""))
		case "taskset":
			// With -p it starts nothing, but moves another process.
			flags := flagsAhead(rest)
			if flags+1 < len(rest) && !strings.Contains(strings.ReplaceAll(strings.Join(rest[:flags], ""), "cpu", ""), "p") {
				copy(words[i:], slices.Repeat([]string{dropped}, flags+2))
			}
		}
	}
}

func flagsAhead(words []string) (n int) {
	for n < len(words) && strings.HasPrefix(words[n], "-") {
		n++
	}
	return n
}

// describeCrowding returns "" unless the plan uses CPUs that the ranks left idle.
func describeCrowding(ranks []result.Rank, plan map[int]topo.CPUSet) string {
	var used, planned topo.CPUSet
	for _, rank := range ranks {
		used, planned = used.Union(rank.CPUs), planned.Union(plan[rank.Rank])
	}
	idle := planned.Minus(used)
	if idle.IsZero() {
		return ""
	}
	who := words.Count(len(ranks), "rank")
	if len(ranks) == 2 {
		who = "Both ranks"
	}
	return fmt.Sprintf("%s ran on %s while %s idled.", who, analysis.NameCPUs(used), analysis.NameCPUs(idle))
}
