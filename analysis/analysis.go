// Package analysis names the causes of a slow job from the evidence in
// [result.Run] values. A check is a [Detector] in the list [Detectors].
package analysis

import (
	"slices"
	"sync"

	"example.com/osubench/analysis/exhibit"
	"example.com/osubench/analysis/variance"
	"example.com/osubench/benchmarks/result"
)

// A Detector looks for one kind of fault.
type Detector struct {
	// Name is the ID of its findings.
	Name string
	// Topic groups detectors that are asked for together.
	Topic Topic
	// Doc says what a finding means, in a line.
	Doc string
	// Applies, if set, leaves the detector out of reports on input that it has no bearing on.
	Applies func(*Pass) bool
	// Needs says what evidence is missing and how to supply it, or returns "".
	Needs func(*Pass) string
	// Run judges the evidence that there is, so one poor input hides no fault in another.
	Run func(*Pass) []Finding
	// Assumes, if set, says what had to be taken for granted, which a report without findings must say too.
	Assumes func(*Pass) []string
	// Show, if set, gives the tables and pictures of the evidence, fault or no fault.
	Show func(*Pass) []exhibit.Exhibit
}

// A Topic is a group of detectors.
type Topic string

// The topics.
const (
	Binding      Topic = "binding"      // where ranks run
	Jitter       Topic = "jitter"       // how steady timings are
	SharedMemory Topic = "shm"          // how ranks of one host exchange data
	Network      Topic = "network"      // the links between hosts, and runs that differ
	Backpressure Topic = "backpressure" // ranks that wait for each other
)

// Detectors lists every detector, causes before their symptoms.
var Detectors = []Detector{
	validationFailed, deadlock, oversubscribed, duplicateBinding, cpuThrottled, threadsSqueezed, smtSharing, unbound,
	missingShm, missingSingleCopy, checkpointCost, slowLink, backpressure, latencyCliff, jitter, runVariance, protocolStep,
}

// Detectors returns the detectors of topic t.
func (t Topic) Detectors() []Detector {
	return slices.DeleteFunc(slices.Clone(Detectors), func(d Detector) bool { return d.Topic != t })
}

// Options supply what the evidence lacks. What a run records takes precedence.
type Options struct {
	// Machine describes the hosts whose CPUs are not recorded.
	Machine result.Host
	// Nodes is the number of hosts covered by a table that names none; 0 if unknown.
	Nodes int
	// Pictures asks for the exhibits that only a picture can show.
	Pictures bool
}

// A Pass is the evidence that detectors see.
type Pass struct {
	Runs []*result.Run
	// Pictures is [Options.Pictures].
	Pictures bool
	// bindings holds each distinct way in which a host's ranks were bound.
	bindings []*binding
	// curves holds each benchmark's table.
	curves []*curve
	// repeatedJobs finds those that ran several times, once and only if asked.
	repeatedJobs func() []*variance.Job
	// judged holds the measurements of links, once [Pass.networks] has been asked for them.
	judged []*network
}

// Analyze runs detectors over runs. It fails if the options contradict the evidence.
func Analyze(runs []*result.Run, detectors []Detector, options Options) (*Report, error) {
	bindings, assumptions, err := collectBindings(runs, options)
	if err != nil {
		return nil, err
	}
	pass := &Pass{Runs: runs, Pictures: options.Pictures, bindings: bindings}
	pass.curves = collectCurves(pass, options)
	pass.repeatedJobs = sync.OnceValue(func() []*variance.Job { return findRepeatedJobs(runs) })
	report := &Report{
		Read:        countEvidence(runs),
		Findings:    []Finding{},
		Checked:     []string{},
		NotChecked:  []NotChecked{},
		Assumptions: assumptions,
	}
	for _, d := range detectors {
		if d.Applies != nil && !d.Applies(pass) {
			continue
		}
		if needs := d.Needs(pass); needs != "" {
			report.NotChecked = append(report.NotChecked, NotChecked{d.Name, needs})
		} else {
			report.Checked = append(report.Checked, d.Name)
		}
		for _, f := range d.Run(pass) {
			f.ID = d.Name
			report.Findings = append(report.Findings, f)
		}
		if d.Assumes != nil {
			report.Assumptions = append(report.Assumptions, d.Assumes(pass)...)
		}
		if d.Show != nil {
			report.Exhibits = append(report.Exhibits, d.Show(pass)...)
		}
	}
	if !slices.ContainsFunc(detectors, func(d Detector) bool { return d.Topic != Binding }) {
		report.Layouts = drawLayouts(bindings)
	}
	if options.Pictures {
		illustrate(pass, detectors, report)
	}
	report.Sort()
	return report, nil
}

func countEvidence(runs []*result.Run) Read {
	var total Read
	for _, run := range runs {
		var most Read
		for _, launch := range run.Launches {
			rows := 0
			for _, series := range launch.Series {
				rows += len(series.Points)
			}
			most = Read{max(most.Ranks, countPlaced(launch.Ranks)), max(most.Rows, rows)}
		}
		total = Read{total.Ranks + most.Ranks, total.Rows + most.Rows}
	}
	return total
}

// countPlaced counts the ranks whose binding, or lack of one, is known.
func countPlaced(ranks []result.Rank) int {
	n := 0
	for _, rank := range ranks {
		if rank.Unbound || !rank.CPUs.IsZero() {
			n++
		}
	}
	return n
}
