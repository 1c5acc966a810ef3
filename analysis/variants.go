package analysis

import (
	"fmt"
	"slices"

	"example.com/osubench/analysis/stats"
	"example.com/osubench/benchmarks/result"
	"example.com/osubench/internal/words"
)

// An experiment is the launches of one run that differ by a [result.Variant].
type experiment struct {
	ranks    int
	variants []result.Variant // in the order they first ran
	// communication has the seconds of each launch that ended well.
	communication map[result.Variant][]float64
}

func experimentsOf(p *Pass) (experiments []experiment) {
	for _, run := range p.Runs {
		e := experiment{communication: map[result.Variant][]float64{}}
		for _, launch := range run.Launches {
			if _, seconds := launch.Phases(); launch.Variant != nil && launch.Failure == "" && seconds > 0 {
				if !slices.Contains(e.variants, *launch.Variant) {
					e.variants = append(e.variants, *launch.Variant)
				}
				e.ranks, e.communication[*launch.Variant] = len(launch.Ranks), append(e.communication[*launch.Variant], seconds)
			}
		}
		if len(e.variants) > 0 {
			experiments = append(experiments, e)
		}
	}
	return experiments
}

// cost compares a variant's communication time with that of another.
func (e experiment) cost(v, base result.Variant) (ratio stats.Ratio, evidence string, ok bool) {
	ratio, ok = stats.RatioOf(e.communication[v], e.communication[base])
	return ratio, fmt.Sprintf("On %s communication took %s as long, over %d launches against %d",
		v.Where(), ratio, len(e.communication[v]), len(e.communication[base])), ok
}

// shmOffInExperiments gives a missing-shm finding for each variant in which ranks of a node had no shared memory.
func shmOffInExperiments(p *Pass) (findings []Finding) {
	for _, e := range experimentsOf(p) {
		for _, v := range e.variants {
			if !v.SharedMemoryOff || v.Nodes >= e.ranks {
				continue
			}
			f := Finding{
				Severity: Warning, Confidence: Observed, Evidence: []string{"These launches ran with shared memory off"},
				Summary: fmt.Sprintf("With %s on %s, ranks of one node talked through TCP because shared memory was off.", words.Count(e.ranks, "rank"), v.Where()),
				Fix:     "Leave shared memory on (drop --shm=off). Checkpoints here do not need it off.",
			}
			base := v
			base.SharedMemoryOff = false
			if ratio, evidence, ok := e.cost(v, base); ok {
				f.Evidence, f.Speedup = append(f.Evidence, evidence), &ratio
				if ratio.Low > 1 {
					f.Confidence, f.Summary = Proven, f.Summary+fmt.Sprintf(" Turning it on made communication %s as fast.", ratio)
				} else {
					f.Summary += fmt.Sprintf(" The cost, %s, is within the noise.", ratio)
				}
			}
			findings = append(findings, f)
		}
	}
	return findings
}

// checkpointCost answers the question that a placement experiment raises. It has nothing to say of other input.
var checkpointCost = Detector{
	Name:    "checkpoint-cost",
	Doc:     "what arming checkpoints costs, in the result of osubench placements",
	Applies: func(p *Pass) bool { return len(experimentsOf(p)) > 0 },
	Needs: func(p *Pass) string {
		if len(checkpointFindings(p)) == 0 {
			return "at least two launches of each variant: pass --launches to osubench placements"
		}
		return ""
	},
	Run:  checkpointFindings,
	Show: showPlacements,
}

// leastVariantCost is what a cost must exceed to matter, since several placements are compared at once.
const leastVariantCost = 1.05

func checkpointFindings(p *Pass) (findings []Finding) {
	for _, e := range experimentsOf(p) {
		f := Finding{
			Severity: Info, Confidence: Observed, Fix: "None is needed.",
			Summary: "Checkpointing itself is cleared: with shared memory on, arming it slowed no placement beyond the noise.",
		}
		for _, v := range e.variants {
			base := v
			base.Checkpointing = false
			if ratio, evidence, ok := e.cost(v, base); ok && v.Checkpointing && !v.SharedMemoryOff {
				if f.Evidence = append(f.Evidence, evidence); ratio.Low > leastVariantCost {
					f.Severity, f.Confidence, f.Fix = Warning, Suspected, "Repeat with more --launches; if it stays, lengthen --checkpoint-interval."
					f.Summary = fmt.Sprintf("On %s, arming checkpoints made communication take %s as long.", v.Where(), ratio)
				}
			}
		}
		if len(f.Evidence) > 0 {
			findings = append(findings, f)
		}
	}
	return findings
}
