// Package variance tells whether runs of one job really differ, and what the difference follows.
// The launch is the unit of replication.
package variance

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/osubench/analysis/reading"
	"example.com/osubench/benchmarks/result"
)

// A Launch is one start of a job, and the file that records it.
type Launch struct {
	*result.Launch
	Run      *result.Run
	File     string
	readings []reading.Reading
}

// A Job is the launches that measured the same tables, or timed the same program, on as many ranks.
type Job struct {
	// Launches are in time order, as far as that is recorded.
	Launches []*Launch
	Files    int
	states   reading.States
}

// Jobs sorts the launches of runs by job. It leaves out those that failed or measured nothing.
func Jobs(runs []*result.Run) (jobs []*Job) {
	byKey, records := map[string]*Job{}, map[string]int{}
	for _, run := range runs {
		launches := launchesOf(run)
		if len(launches) == 0 {
			continue
		}
		// Result files that were piped in together share a name.
		if file := launches[0].File; len(run.Source.Command) > 0 {
			if records[file]++; records[file] > 1 {
				for _, l := range launches {
					l.File = fmt.Sprintf("%s (%d)", file, records[file])
				}
			}
		}
		key := keyOf(launches)
		if byKey[key] == nil {
			byKey[key] = &Job{}
			jobs = append(jobs, byKey[key])
		}
		byKey[key].Launches = append(byKey[key].Launches, launches...)
	}
	for _, j := range jobs {
		j.settle()
	}
	return jobs
}

func launchesOf(run *result.Run) (launches []*Launch) {
	for i := range run.Launches {
		l := &run.Launches[i]
		if readings := reading.OfJob(run, l); len(readings) > 0 {
			file := readings[0].Point.Origin.File
			if len(l.Ranks) > 0 {
				file = l.Ranks[0].Origin.File
			}
			launches = append(launches, &Launch{l, run, cmp.Or(file, "the result"), readings})
		}
	}
	return launches
}

func keyOf(launches []*Launch) string {
	tables := map[reading.Table]bool{}
	for _, l := range launches {
		for _, r := range l.readings {
			tables[r.Row.Table] = true
		}
	}
	names := []string{fmt.Sprint(len(launches[0].Ranks))}
	for table := range tables {
		names = append(names, table.String()+string(table.Unit))
	}
	slices.Sort(names)
	return strings.Join(names, "\n")
}

func (j *Job) settle() {
	slices.SortStableFunc(j.Launches, func(a, b *Launch) int { return a.Start.Compare(b.Start) })
	// A copy of a file is no further evidence.
	j.Launches = slices.CompactFunc(j.Launches, func(a, b *Launch) bool {
		return !a.Start.IsZero() && a.Start.Equal(b.Start) && a.readings[0].Cost() == b.readings[0].Cost()
	})
	files := map[string]bool{}
	var all []reading.Reading
	for _, l := range j.Launches {
		files[l.File], all = true, append(all, l.readings...)
	}
	j.Files, j.states = len(files), reading.StatesOf(all)
}

// IsOfInterest reports whether there are files to compare, or launches that met different machine states.
func (j *Job) IsOfInterest() bool { return j.Files > 1 || len(j.states) > 1 && len(j.Launches) > 1 }

func (l *Launch) hostSet() []string {
	return slices.Compact(slices.Sorted(slices.Values(reading.HostOrder(l.Launch))))
}
