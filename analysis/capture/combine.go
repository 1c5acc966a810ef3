package capture

import (
	"slices"

	"example.com/osubench/benchmarks/result"
)

// combine makes one run of the accounts of a job, where it is plain that they are of the same one.
func combine(watched, recorded, printed []*result.Run) []*result.Run {
	if len(recorded) == 0 {
		return addPrinted(watched, printed)
	}
	watched = slices.DeleteFunc(watched, func(w *result.Run) bool {
		return slices.ContainsFunc(recorded, func(r *result.Run) bool { return absorb(r, w) })
	})
	// A benchmark's record holds all that it prints, and more. A program's record has no tables.
	if slices.ContainsFunc(recorded, hasSeries) {
		printed = slices.DeleteFunc(printed, func(r *result.Run) bool { return r.Source.Tool == result.ToolOsubench })
	}
	return addPrinted(slices.Concat(recorded, watched), printed)
}

func hasSeries(run *result.Run) bool {
	return slices.ContainsFunc(run.Launches, func(l result.Launch) bool { return len(l.Series) > 0 })
}

// absorb adds what was seen of launches to their record, and reports whether any was in it.
func absorb(record, watched *result.Run) (found bool) {
	for _, seen := range watched.Launches {
		for i := range record.Launches {
			launch := &record.Launches[i]
			for _, rank := range seen.Ranks {
				at := slices.IndexFunc(launch.Ranks, func(r result.Rank) bool { return r.PID == rank.PID && r.Host == rank.Host })
				if at >= 0 {
					launch.Watch, launch.Ranks[at].Threads, found = seen.Watch, rank.Threads, true
				}
			}
		}
	}
	return found
}

// addPrinted makes the tables and log lines part of the job, if there was one and all its ranks are
// known. The printed bindings are then dropped: they can be untrue, or out of date.
func addPrinted(jobs, printed []*result.Run) []*result.Run {
	if len(jobs) != 1 || len(jobs[0].Launches) != 1 {
		return slices.Concat(jobs, printed)
	}
	job := &jobs[0].Launches[0]
	if job.Watch != nil && len(job.Ranks) < job.Watch.WorldSize {
		return slices.Concat(jobs, printed)
	}
	for _, run := range printed {
		for _, launch := range run.Launches {
			job.Series, job.Messages = append(job.Series, launch.Series...), append(job.Messages, launch.Messages...)
		}
	}
	return jobs
}
