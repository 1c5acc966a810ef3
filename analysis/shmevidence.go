package analysis

import (
	"fmt"
	"maps"
	"slices"

	"example.com/osubench/benchmarks/result"
	"example.com/osubench/runtime/timeline"
)

// shmTroubles has the cause and the fix of each way in which shared memory fails.
var shmTroubles = map[result.Trouble]struct{ cause, fix string }{
	result.ShmFull: {"its file system is too small or full",
		"Make room in /dev/shm: remove dead jobs' files, start a container with --shm-size=1g, or as root mount -o remount,size=4g /dev/shm."},
	result.ShmLimit: {"the kernel's limit on System V segments is reached",
		"Compare ipcs -u with ipcs -l, and raise kernel.shmmni or kernel.shmall; or set UCX_TLS=^sysv to use POSIX segments."},
	result.ShmHidden: {"a rank may not open another's segment through /proc, as when each has its own user namespace",
		"Set UCX_POSIX_USE_PROC_LINK=n, or start all ranks of a host in one container."},
	result.ShmFailed: {"a system call failed",
		"See the error in the log. All ranks of a host need the same writable /dev/shm; in containers, pass --ipc=host."},
}

var shmTroubleKinds = slices.Collect(maps.Keys(shmTroubles))

var shmInLogs = eachMessage(func(m result.Message) Finding {
	trouble := shmTroubles[m.Trouble]
	f := Finding{
		Severity: Warning, Confidence: Observed, Fix: trouble.fix,
		Summary: fmt.Sprintf("%s could not set up shared memory, because %s. Ranks of one host then use a slower path, or the job ends.",
			libraryNames[m.Library], trouble.cause),
	}
	if m.Trouble == result.ShmFull && m.Library == result.ToolOpenMPI {
		f.Fix += " Or name a local folder with --mca btl_sm_backing_directory (btl_vader_ before version 5)."
	}
	return f
}, shmTroubleKinds...)

func shmTurnedOff(evidence string) Finding {
	return Finding{
		Severity: Warning, Confidence: Observed, Evidence: []string{evidence},
		Summary: "Ranks of one host talked through TCP, because shared memory was turned off.",
		Fix:     "Turn it on: " + adviceFor(result.ToolOsubench, shmOn) + ".",
	}
}

// shmOffInResults leaves the launches of experiments to [shmOffInExperiments], which knows what it cost,
// and runs whose traffic was seen to [shmInWatches].
func shmOffInResults(p *Pass) (findings []Finding) {
	for _, run := range p.Runs {
		if slices.ContainsFunc(run.Launches, func(l result.Launch) bool { return len(pairsOnTCP(&l)) > 0 }) {
			continue
		}
		for _, launch := range run.Launches {
			if ranks := ranksWithoutShm(run, launch); launch.Variant == nil && len(ranks) > 0 {
				numbers := rankNumbers(ranks)
				f := shmTurnedOff(fmt.Sprintf("Ranks %s reach others of their host by tcp (%s).", listNumbers(numbers), cite(ranks)))
				f.Ranks = sortedSet(numbers)
				findings = append(findings, f)
				break
			}
		}
	}
	return findings
}

// ranksWithoutShm returns the ranks that use TCP within a host because shared memory
// is off. Emulated nodes use it by design, and hosts in containers may share a name.
func ranksWithoutShm(run *result.Run, launch result.Launch) (ranks []result.Rank) {
	for _, h := range groupByHost(launch.Ranks) {
		for _, rank := range h.ranks {
			saysSo := slices.ContainsFunc(rank.Counters.Peers, func(peer timeline.Peer) bool { return peer.Reason == timeline.SharedMemoryOff })
			if saysSo || run.Placement.SharedMemoryOff && len(h.ranks) > 1 && rank.Transports[timeline.TCP] != "" {
				ranks = append(ranks, rank)
			}
		}
	}
	return ranks
}

// anyRank reports whether some rank of some launch satisfies has.
func anyRank(p *Pass, has func(result.Rank) bool) bool {
	return slices.ContainsFunc(p.Runs, func(run *result.Run) bool {
		return slices.ContainsFunc(run.Launches, func(l result.Launch) bool { return slices.ContainsFunc(l.Ranks, has) })
	})
}
