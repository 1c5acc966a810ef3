package experiment

import (
	"slices"

	"example.com/osubench/analysis"
)

// A remedy is one way of removing a cause.
type remedy struct {
	name string
	// action is the subject of "... made the job faster".
	action string
	// answers has the IDs of the findings that it is tried on, if they are warnings or worse.
	answers []string
	// hunch, if set, gives a reason to try it that no detector reports.
	hunch func(*study, *trial) (analysis.Finding, bool)
	// tunes means that the change may as well do harm. It is tried alone, after the faults.
	tunes bool
	// plan says what to do to a job like the one seen, or why nothing can be done.
	plan func(*study, *trial, analysis.Finding) (treatment, error)
}

// remedies is in the order of trying. Binding comes first, since its faults hide all others.
var remedies = []*remedy{rebind, restoreShm, moveAway, changeEagerLimit, changeAlgorithm, reorderHosts}

// A treatment is a remedy worked out for one job.
type treatment struct {
	change
	// cause says what was seen, in a sentence.
	cause string
	// fix replaces the finding's, where the change found nothing in the command to name.
	fix string
	// tookEffect reports whether a changed run shows the change, in /proc or in its own record.
	tookEffect func(*trial) bool
}

// untestable says why some findings have no remedy.
var untestable = map[string]string{
	"cpu-throttled":       "the quota belongs to the cgroup, and is not diagnose's to change",
	"missing-single-copy": "only the host's administrator can allow cross-memory attach",
}

func (r *remedy) isFor(f analysis.Finding) bool {
	return f.Severity != analysis.Info && slices.Contains(r.answers, f.ID)
}
