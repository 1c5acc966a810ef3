package analysis

import (
	"fmt"
	"slices"

	"example.com/osubench/benchmarks/result"
	"example.com/osubench/internal/words"
	"example.com/osubench/runtime/topo"
)

// Every machine has some noise. Losing notableLoss of a CPU is worth a mention, and clearLoss a warning.
// Below minLostSeconds, a few time slices given to a passing process would do either.
const (
	notableLoss    = 0.05
	clearLoss      = 0.25
	minLostSeconds = 0.1
	// A warning about a job also needs the loss to outlast start-up, when the launcher competes with its ranks.
	minClearSeconds = 0.5
	// A notable loss is a warning too if one process outside the job takes rivalShare of a CPU, since that can be mended.
	rivalShare = 0.1
	// stormRate is in interrupts a second: at a few microseconds each, a percent of the CPU.
	stormRate = 2000
)

func isNotable(lost, seconds float64) bool { return lost >= max(notableLoss*seconds, minLostSeconds) }

// starvedRanks finds ranks that were kept from their CPUs by something outside the job.
func starvedRanks(p *Pass) []Finding {
	var findings []Finding
	for _, jobs := range concurrentJobs(p) {
		if len(describeCollision(jobs).CPUs) > 0 {
			continue
		}
		for _, w := range jobs {
			if f := describeStarvation(w); len(f.Ranks) > 0 && !w.starvesItself() {
				findings = append(findings, f)
			}
		}
	}
	return findings
}

// starvesItself reports whether the job's quota or placement, which have findings of their own, explain its waits.
func (w watchedLaunch) starvesItself() bool {
	var masks []topo.CPUSet
	for _, rank := range w.launch.Ranks {
		for _, thread := range rank.Threads {
			masks = append(masks, thread.CPUs)
		}
	}
	crowds, _ := findCrowds(masks, 1)
	return len(crowds) > 0 || slices.ContainsFunc(w.Throttling, isThrottled)
}

func describeStarvation(w watchedLaunch) Finding {
	f := Finding{Severity: Info, Confidence: Observed}
	var cpus topo.CPUSet
	var worst, waited, stolen float64
	for i, s := range w.Scheduling {
		lost := s.WaitSeconds + s.StealSeconds
		if !isNotable(lost, s.Seconds) {
			continue
		}
		if lost >= max(clearLoss*s.Seconds, minClearSeconds) {
			f.Severity = Warning
		}
		mask := w.launch.Ranks[i].CPUs
		cpus, worst, waited, stolen = cpus.Union(mask), max(worst, lost/s.Seconds), waited+s.WaitSeconds, stolen+s.StealSeconds
		f.Ranks = append(f.Ranks, s.Rank)
		f.Evidence = append(f.Evidence, fmt.Sprintf("Rank %d on %s waited for a CPU for %.2f s of %.2f s, with %d forced switches and %s; steal time was %.2f s.",
			s.Rank, nameCPUs(mask), s.WaitSeconds, s.Seconds, s.ForcedSwitches, words.Count(s.Migrations, "migration"), s.StealSeconds))
	}
	neighbours := slices.DeleteFunc(slices.Clone(w.Neighbours), func(n result.Neighbour) bool { return !cpus.Has(n.CPU) })
	if slices.ContainsFunc(neighbours, func(n result.Neighbour) bool { return n.Share >= rivalShare && n.PID != w.Launcher.PID }) {
		f.Severity = Warning
	}
	f.CPUs, f.Evidence = cpus.List(), append(describeNeighbours(neighbours), f.Evidence...)
	cause, fix := blame(neighbours, stolen > waited)
	f.Summary = fmt.Sprintf("%s on %s lost up to %s of the time to %s. Each stall holds up every rank that waits for a message.",
		words.Count(len(f.Ranks), "rank"), w.Host, percentOf(worst, 1), cause)
	f.Fix = fix
	return f
}

// noisyCPUs finds the CPUs on which the noise probe was interrupted.
func noisyCPUs(p *Pass) []Finding {
	var findings []Finding
	for _, c := range p.checkups() {
		noisy := slices.DeleteFunc(slices.Clone(c.Noise), func(n result.Noise) bool { return n.LostSeconds < notableLoss*n.Seconds })
		// Under a tight quota the probe itself is throttled.
		if len(noisy) > 0 && !c.hasTightQuota() {
			findings = append(findings, describeNoise(c.host.Name, noisy))
		}
	}
	return findings
}

func describeNoise(host string, noisy []result.Noise) Finding {
	f := Finding{Severity: Info, Confidence: Observed}
	worst := noisy[0]
	for _, n := range noisy {
		if n.LostSeconds > worst.LostSeconds {
			worst = n
		}
		f.CPUs = append(f.CPUs, n.CPU)
		f.Evidence = append(f.Evidence, fmt.Sprintf("CPU %d lost %s of %.1f s, and %.2f ms at one time; steal time was %.2f s.",
			n.CPU, percentOf(n.LostSeconds, n.Seconds), n.Seconds, n.LongestSeconds*1e3, n.StealSeconds))
		f.Evidence = append(f.Evidence, describeNeighbours(n.Neighbours)...)
		if isStorm(n) {
			f.Evidence = append(f.Evidence, fmt.Sprintf("Interrupt %s arrived %d times on CPU %d.", n.Interrupt, n.Interrupts, n.CPU))
		}
	}
	if worst.LostSeconds >= clearLoss*worst.Seconds {
		f.Severity = Warning
	}
	cause, fix := blame(worst.Neighbours, 2*worst.StealSeconds > worst.LostSeconds)
	if len(worst.Neighbours) == 0 && isStorm(worst) {
		cause = "interrupt " + worst.Interrupt
		fix = "Bind the ranks to other CPUs, or have root move the interrupt by writing a list of CPUs to its smp_affinity_list in /proc/irq."
	}
	f.Summary = fmt.Sprintf("A rank on %s of %s would lose up to %s of its time to %s.",
		nameCPUs(topo.NewCPUSet(f.CPUs...)), host, percentOf(worst.LostSeconds, worst.Seconds), cause)
	f.Fix = fix
	return f
}

func isStorm(n result.Noise) bool { return float64(n.Interrupts) >= stormRate*n.Seconds }

// blame names what took a CPU's time, and the cure.
func blame(neighbours []result.Neighbour, mostlyStolen bool) (cause, fix string) {
	const exclusive = "ask for a node of your own (srun --exclusive)"
	switch {
	case mostlyStolen:
		return "the hypervisor", "Other guests are using the same cores. Move to a virtual machine with dedicated cores, or to bare metal."
	case len(neighbours) > 0:
		n := neighbours[0]
		return "other work, chiefly " + nameProcess(n.Process),
			fmt.Sprintf("Stop %s, %s, or move it to CPUs that hold no rank: taskset -acp CPUS %d", n.Name, exclusive, n.PID)
	}
	return "work that was too brief to name, or is hidden from this user", "Bind the ranks to other CPUs, or " + exclusive + "."
}

func describeNeighbours(neighbours []result.Neighbour) []string {
	var lines []string
	for _, n := range neighbours[:min(len(neighbours), 3)] {
		lines = append(lines, fmt.Sprintf("%s used %s of a CPU, and last ran on CPU %d.", nameProcess(n.Process), percentOf(n.Share, 1), n.CPU))
	}
	return lines
}

// sawScheduler reports whether a noise probe ran, or a rank was watched on a kernel that counts its time.
func sawScheduler(p *Pass) bool {
	ran := func(s result.Scheduling) bool { return s.RunSeconds > 0 }
	return slices.ContainsFunc(p.watched(), func(w watchedLaunch) bool { return slices.ContainsFunc(w.Scheduling, ran) }) ||
		slices.ContainsFunc(p.checkups(), func(c checkedHost) bool { return len(c.Noise) > 0 })
}
