package analysis

import "example.com/osubench/benchmarks/result"

// A Comparison is two sets of results side by side. Its ratios are of cost: above 1 is slower, for a rate as for a time.
type Comparison struct {
	// Outcome is Slower, CannotTell or Same. It speaks of speed alone: a finding may still fail the gate.
	Outcome Change `json:"outcome"`
	// Threshold is the least slowdown that counts, as in 0.05.
	Threshold   float64 `json:"threshold"`
	Interleaved bool    `json:"interleaved"`
	// BaseLaunches and NewLaunches are the most that any row has.
	BaseLaunches int `json:"base_launches"`
	NewLaunches  int `json:"new_launches"`
	// LaunchesNeeded is set, for each side, if the outcome is CannotTell and more launches would help.
	LaunchesNeeded int           `json:"launches_needed,omitempty"`
	Rows           []ComparedRow `json:"rows"`
	OnlyInBase     []string      `json:"only_in_base,omitempty"`
	OnlyInNew      []string      `json:"only_in_new,omitempty"`
	Differences    []Difference  `json:"differences,omitempty"`
}

// A Change is what became of a row, or of all.
type Change string

// The changes.
const (
	Slower     Change = "slower"
	Faster     Change = "faster"
	Same       Change = "same"
	CannotTell Change = "cannot tell"
)

// A ComparedRow is a row that both sides have.
type ComparedRow struct {
	Benchmark string      `json:"benchmark"`
	Bytes     int         `json:"bytes"`
	Unit      result.Unit `json:"unit"`
	// Base and New are medians, in one machine state if the sides share one.
	Base   float64 `json:"base"`
	New    float64 `json:"new"`
	Change Change  `json:"change"`
	// Low and High are the 95% interval of Ratio, and absent if the launches are too few for one.
	Ratio float64 `json:"ratio"`
	Low   float64 `json:"low,omitempty"`
	High  float64 `json:"high,omitempty"`
	// Detectable is the smallest ratio that would have been called Slower, and absent if none would.
	Detectable float64 `json:"detectable,omitempty"`
}

// A Difference is something other than speed in which the sides differ.
type Difference struct {
	What string `json:"what"`
	Base string `json:"base"`
	New  string `json:"new"`
}
