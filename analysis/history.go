package analysis

import (
	"time"

	"example.com/osubench/analysis/stats"
	"example.com/osubench/benchmarks/result"
)

// A History is a series of results, and where it changed. Its ratios are of cost: above 1 is slower, for a rate as for a time.
type History struct {
	// Order is "start time" or "name".
	Order string `json:"order"`
	// Threshold is the least change that counts, as in 0.05.
	Threshold float64        `json:"threshold"`
	Entries   []HistoryEntry `json:"entries"`
	// EntriesNeeded is how many of one benchmark, in one machine state, can show a change.
	EntriesNeeded int `json:"entries_needed"`
	// Changes are in the order of their entries.
	Changes []ChangePoint `json:"changes"`
}

// A HistoryEntry is a file, or a folder of repeats.
type HistoryEntry struct {
	Name  string    `json:"name"`
	Start time.Time `json:"start,omitzero"`
}

// A ChangePoint is where some rows of a benchmark moved one way, to a level that lasted.
type ChangePoint struct {
	// Entry is the first at the new level, and Previous the benchmark's entry before it.
	Entry     string      `json:"entry"`
	Previous  string      `json:"previous"`
	Benchmark string      `json:"benchmark"`
	Unit      result.Unit `json:"unit"`
	// Change is Slower or Faster, and Ratio that of the middle one of Rows.
	Change Change      `json:"change"`
	Ratio  stats.Ratio `json:"ratio"`
	// MendedAt is the entry from which a slowdown is gone, and absent if it still stands.
	MendedAt    string       `json:"mended_at,omitempty"`
	Rows        []ChangedRow `json:"rows"`
	Differences []Difference `json:"differences,omitempty"`
}

// A ChangedRow has the medians of a row on both sides of a change, in one machine state.
type ChangedRow struct {
	Bytes  int         `json:"bytes"`
	Before float64     `json:"before"`
	After  float64     `json:"after"`
	Ratio  stats.Ratio `json:"ratio"`
}
