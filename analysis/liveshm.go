package analysis

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/osubench/benchmarks/result"
	"example.com/osubench/internal/words"
)

// carriesMessages tells a data path from a control connection, which
// exchanges a few dozen small segments at start-up and then next to none.
func carriesMessages(t result.Traffic, seconds float64) bool {
	return t.Segments >= 100 && float64(t.Segments) >= 10*seconds || t.Bytes >= 1<<20 && float64(t.Bytes) >= 100e3*seconds
}

// pairsOnTCP returns the pairs of a launch's ranks that were seen to exchange messages over TCP.
func pairsOnTCP(launch *result.Launch) []result.Traffic {
	if launch.Watch == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(launch.Watch.Traffic), func(t result.Traffic) bool { return !carriesMessages(t, launch.WallSeconds) })
}

// shmInWatches goes by sockets. Mappings prove nothing: most MPIs share some even with their shared-memory transport off.
func shmInWatches(p *Pass) []Finding {
	var findings []Finding
	reported := map[*result.Run]bool{}
	for _, w := range p.watched() {
		pairs := pairsOnTCP(w.launch)
		// Emulated nodes use TCP by design.
		if len(pairs) == 0 || reported[w.run] || w.run.Source.Env["OSUBENCH_EMULATE_NODES"] != "" {
			continue
		}
		reported[w.run] = true
		f := Finding{Severity: Warning, Confidence: Observed, Fix: "Turn shared memory on: " + adviceFor(w.run.Source.Tool, shmOn) + "."}
		if settings := transportSettings(w.run.Source.Env); settings != "" {
			f.Evidence = append(f.Evidence, "The ranks have "+settings)
		}
		if tls := w.run.Source.Env["UCX_TLS"]; tls != "" {
			f.Fix += " Also " + adviceFor(result.LibraryUCX, shmOn) + "."
		}
		for _, t := range pairs {
			f.Ranks = append(f.Ranks, t.Ranks[:]...)
			f.Evidence = append(f.Evidence, fmt.Sprintf("Ranks %d and %d exchanged %s in %d TCP segments within %.2f s.",
				t.Ranks[0], t.Ranks[1], mebibytes(t.Bytes), t.Segments, w.launch.WallSeconds))
		}
		f.Evidence = append(f.Evidence, fmt.Sprintf("The ranks have %s of mappings in common.", mebibytes(w.SharedBytes)))
		f.Ranks = sortedSet(f.Ranks)
		f.Summary = fmt.Sprintf("%s of %s talk to each other through TCP. Within a host, shared memory is many times faster.",
			words.Count(len(f.Ranks), "rank"), w.Host)
		findings = append(findings, f)
	}
	return findings
}

func transportSettings(env map[string]string) string {
	var settings []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		mentions := func(word string) bool { return strings.Contains(name, word) }
		if slices.ContainsFunc([]string{"_pml", "_btl", "_mtl", "LOCAL", "CLIQUES", "SHM", "SHARED_MEM", "FABRICS", "PROVIDER", "TLS"}, mentions) {
			settings = append(settings, name+"="+env[name])
		}
	}
	return strings.Join(settings, " ")
}

// needsOfLiveShm says what the evidence from live hosts lacks, if there is any.
func needsOfLiveShm(p *Pass) (needs string, live bool) {
	const briefest = 0.1 // seconds
	watched := p.watched()
	for _, w := range watched {
		switch {
		case slices.ContainsFunc(w.launch.Ranks, func(r result.Rank) bool { return len(r.Transports) > 0 }): // the ranks said so themselves
		case w.SocketsUnread != "":
			return "the ranks' sockets: " + w.SocketsUnread, true
		case w.launch.WallSeconds < briefest && len(pairsOnTCP(w.launch)) == 0:
			return "a job that lasts long enough to show its traffic, such as a second", true
		}
	}
	return "", len(watched) > 0 || slices.ContainsFunc(p.checkups(), func(c checkedHost) bool { return c.DevShm != nil })
}

// shmPerRank is the segment that Open MPI makes in /dev/shm for each rank,
// and leastShm is just above the 64 MiB that a container gets unless it asks.
const (
	shmPerRank = 16 << 20
	leastShm   = 65 << 20
)

func crampedDevShm(p *Pass) []Finding {
	var findings []Finding
	for _, c := range p.checkups() {
		// osubench keeps its segments outside /dev/shm.
		if c.DevShm == nil || c.run.Source.Tool == result.ToolOsubench && c.hadJob() {
			continue
		}
		wanted := int64(c.demand()) * shmPerRank
		f := Finding{
			Severity: Warning, Confidence: Suspected, Fix: shmTroubles[result.ShmFull].fix,
			Summary: fmt.Sprintf("/dev/shm on %s has little room. An MPI that cannot put its segments there uses the network stack, or dies of SIGBUS.", c.host.Name),
			Evidence: []string{fmt.Sprintf("%s of %s are free, and %s may take %s.",
				mebibytes(c.DevShm.FreeBytes), mebibytes(c.DevShm.Bytes), words.Count(c.demand(), "rank"), mebibytes(wanted))},
		}
		switch {
		case c.DevShm.Unusable != "":
			f.Summary = fmt.Sprintf("/dev/shm on %s cannot be written, so most MPIs cannot set up shared memory.", c.host.Name)
			f.Evidence, f.Fix = []string{"/dev/shm: " + c.DevShm.Unusable}, "As root, mount -t tmpfs -o mode=1777 tmpfs /dev/shm."
		case c.DevShm.Bytes == 0 || c.DevShm.FreeBytes >= max(wanted, leastShm): // a tmpfs with no limit has size 0
			continue
		case c.DevShm.FreeBytes >= wanted:
			f.Severity = Info
		}
		// A job that was watched has shown whether it fell back.
		if c.hadJob() {
			f.Severity = Info
		}
		findings = append(findings, f)
	}
	return findings
}

func attachRefused(tool, host, evidence, cure string) Finding {
	return Finding{
		Severity: Warning, Confidence: Observed, Evidence: []string{evidence},
		Summary: fmt.Sprintf("Ranks on %s may not read each other's memory, so large messages are copied twice, or fail.", host),
		Fix:     cure + " Or tell the MPI not to try: " + adviceFor(tool, singleCopyOff) + ".",
	}
}

func attachInProbes(p *Pass) []Finding {
	var findings []Finding
	for _, c := range p.checkups() {
		if c.Attach == nil || c.Attach.Refusal == "" {
			continue
		}
		evidence := "process_vm_readv between two test processes failed: " + c.Attach.Refusal + "."
		if c.Attach.PtraceScope > 0 {
			evidence += fmt.Sprintf(" kernel.yama.ptrace_scope is %d.", c.Attach.PtraceScope)
		}
		findings = append(findings, attachRefused(c.run.Source.Tool, c.host.Name, evidence, allowAttach))
	}
	return findings
}

func attachInWatches(p *Pass) []Finding {
	var findings []Finding
	for _, w := range p.watched() {
		if w.UserNamespaces > 1 {
			findings = append(findings, attachRefused(w.run.Source.Tool, w.Host,
				fmt.Sprintf("The ranks are in %d user namespaces, and the kernel refuses cross-memory attach between those.", w.UserNamespaces),
				"Start all ranks of a host in one container."))
		}
	}
	return findings
}

// probedAttach reports whether cross-memory attach was tried on some host.
func probedAttach(p *Pass) bool {
	return slices.ContainsFunc(p.checkups(), func(c checkedHost) bool { return c.Attach != nil })
}
