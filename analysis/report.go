package analysis

import (
	"slices"

	"example.com/osubench/analysis/exhibit"
	"example.com/osubench/analysis/stats"
)

// A Report is the outcome of an analysis. Its JSON names are a public interface.
type Report struct {
	// Verdict, if set, opens the report in place of the count of problems. It is a sentence or two.
	Verdict string `json:"verdict,omitempty"`
	Read    Read   `json:"read"`
	// Findings are ordered by severity, and then causes before symptoms.
	Findings []Finding `json:"findings"`
	// Checked names the detectors that had all the evidence they need.
	Checked    []string     `json:"checked"`
	NotChecked []NotChecked `json:"not_checked"`
	// Assumptions are the choices made where the input could be read in two ways, or was too little to tell.
	Assumptions []string `json:"assumptions,omitempty"`
	// Live is set when jobs were watched or hosts probed.
	Live *Live `json:"live,omitempty"`
	// Explanation, Comparison and History are set by the commands of those names.
	Explanation *Explanation `json:"explanation,omitempty"`
	Comparison  *Comparison  `json:"comparison,omitempty"`
	History     *History     `json:"history,omitempty"`
	// Layouts is set when only bindings were checked. Those with a fault come first.
	Layouts []Layout `json:"-"`
	// Exhibits are the tables and pictures, the most telling first.
	Exhibits []exhibit.Exhibit `json:"-"`
}

// Read counts the evidence. The launches of one run count once.
type Read struct {
	// Ranks counts the ranks whose binding was read.
	Ranks int `json:"ranks"`
	// Rows counts benchmark rows.
	Rows int `json:"rows"`
}

// NotChecked names a detector that lacked evidence for some or all of the input.
type NotChecked struct {
	ID    string `json:"id"`
	Needs string `json:"needs"`
}

// A Finding is one thing that is wrong. Its texts quote the user's input
// unescaped: making them safe to show is the job of whoever shows them.
type Finding struct {
	// ID is the name of the detector; the driver fills it in.
	ID         string     `json:"id"`
	Severity   Severity   `json:"severity"`
	Confidence Confidence `json:"confidence"`
	Summary    string     `json:"summary"`
	// Evidence has the most telling lines first, since a report may show only those.
	Evidence []string `json:"evidence"`
	Fix      string   `json:"fix"`
	Ranks    []int    `json:"ranks,omitempty"`
	CPUs     []int    `json:"cpus,omitempty"`
	// Speedup is what removing the cause was measured to give. The evidence says it in words.
	Speedup *stats.Ratio `json:"speedup,omitempty"`
}

// Severity says how much a finding matters.
type Severity string

// The severities.
const (
	Info    Severity = "info"
	Warning Severity = "warning"
	Error   Severity = "error"
)

func (s Severity) level() int { return slices.Index([]Severity{Info, Warning, Error}, s) }

// Confidence says how a finding is known.
type Confidence string

// The confidences.
const (
	Suspected Confidence = "suspected" // a pattern fits
	Observed  Confidence = "observed"  // the cause was seen
	Proven    Confidence = "proven"    // removing it helped
)

// Problems counts the findings at warning or above.
func (r *Report) Problems() int {
	n := 0
	for _, f := range r.Findings {
		if f.Severity != Info {
			n++
		}
	}
	return n
}

// Sort puts the findings in order of severity, and otherwise keeps their order.
func (r *Report) Sort() {
	slices.SortStableFunc(r.Findings, func(a, b Finding) int { return b.Severity.level() - a.Severity.level() })
}
