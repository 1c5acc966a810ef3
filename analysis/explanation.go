package analysis

import (
	"example.com/osubench/analysis/stats"
	"example.com/osubench/runtime/topo"
)

// An Explanation is the experiments that were run on a job.
type Explanation struct {
	Experiments []Experiment `json:"experiments"`
	// Together is what all the changes for a job's faults gave at once, if there were several.
	Together *Measurement `json:"together,omitempty"`
	// Runs counts the starts of the command, which took Seconds in all.
	Runs        int     `json:"runs"`
	Seconds     float64 `json:"seconds"`
	Interrupted bool    `json:"interrupted,omitempty"`
}

// An Experiment is the test of one suspect.
type Experiment struct {
	// Finding is the ID of the suspect, and Remedy names the way of removing it.
	Finding string  `json:"finding"`
	Remedy  string  `json:"remedy,omitempty"`
	Outcome Outcome `json:"outcome"`
	// Reason says why a suspect was neither proven nor cleared.
	Reason string `json:"reason,omitempty"`
	// Changes are what was done to the changed runs. Confirmed counts those in which it was seen to take effect.
	Changes   []string `json:"changes,omitempty"`
	Confirmed int      `json:"confirmed,omitempty"`
	Measurement
}

// An Outcome is what became of a suspect.
type Outcome string

// The outcomes.
const (
	OutcomeProven    Outcome = "proven"     // removing it helped
	OutcomeCleared   Outcome = "cleared"    // removing it did not help
	OutcomeUndecided Outcome = "undecided"  // the runs were too few, or too unsteady
	OutcomeNoEffect  Outcome = "no-effect"  // the change did not take effect
	OutcomeNotTested Outcome = "not-tested" // there is no safe way to remove it
)

// A Measurement compares runs that have a fault with runs that do not.
type Measurement struct {
	Measure Measure `json:"measure,omitempty"`
	Pairs   int     `json:"pairs,omitempty"`
	// Speedup is absent with too few pairs, or if the runs without the fault had to be stopped.
	Speedup *stats.Ratio `json:"speedup,omitempty"`
	// AtLeast means that runs with the fault were stopped, so that Speedup is that of a lower bound.
	AtLeast bool `json:"at_least,omitempty"`
}

// A Measure is what is compared of two runs.
type Measure string

// The measures.
const (
	TableRows Measure = "table"     // the geometric mean over the rows that both have
	FirstRow  Measure = "first-row" // the time until the table's first row
	WallTime  Measure = "wall-time"
)

// NameCPUs returns "CPU 0" or "CPUs 0-3", as findings do.
func NameCPUs(cpus topo.CPUSet) string { return nameCPUs(cpus) }
