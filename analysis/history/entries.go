package history

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"example.com/osubench/analysis/importer"
	"example.com/osubench/analysis/reading"
)

// An entry is the unit of replication: its launches share whatever the machine did that day.
type entry struct {
	importer.Entry
	// start is that of its first launch, and zero if that is not recorded.
	start    time.Time
	readings []reading.Reading
}

func newEntry(read importer.Entry) *entry {
	e := &entry{Entry: read}
	for _, file := range read.Files {
		for _, run := range file.Runs {
			for i := range run.Launches {
				launch := &run.Launches[i]
				e.readings = append(e.readings, reading.OfJob(run, launch)...)
				if !launch.Start.IsZero() && (e.start.IsZero() || launch.Start.Before(e.start)) {
					e.start = launch.Start
				}
			}
		}
	}
	return e
}

// The orders. Times of files are not one, since a checkout or a copy resets them.
const (
	byStart = "start time"
	byName  = "name"
)

// arrange puts entries in order, and leaves out copies, such as a link to the latest.
func arrange(read []importer.Entry) (entries []*entry, order string, notes []string) {
	keys := map[*entry]string{}
	for _, r := range read {
		e := newEntry(r)
		entries, keys[e] = append(entries, e), naturalKey(e.Name)
	}
	slices.SortStableFunc(entries, func(a, b *entry) int { return cmp.Compare(keys[a], keys[b]) })
	type identity struct {
		start int64
		first reading.Row
		cost  float64
	}
	originals := map[identity]string{}
	entries = slices.DeleteFunc(entries, func(e *entry) bool {
		if e.start.IsZero() || len(e.readings) == 0 {
			return false
		}
		id := identity{e.start.UnixNano(), e.readings[0].Row, e.readings[0].Cost()}
		if original, isCopy := originals[id]; isCopy {
			notes = append(notes, fmt.Sprintf("%s was skipped: it is a copy of %s.", e.Name, original))
			return true
		}
		originals[id] = e.Name
		return false
	})
	if slices.ContainsFunc(entries, func(e *entry) bool { return e.start.IsZero() }) {
		return entries, byName, notes
	}
	slices.SortStableFunc(entries, func(a, b *entry) int { return a.start.Compare(b.start) })
	return entries, byStart, notes
}

var number = regexp.MustCompile(`\d+`)

// naturalKey sorts run-9 before run-10, and v1.2.txt before v1.2.1.txt.
func naturalKey(name string) string {
	name = extension.ReplaceAllString(name, "")
	return number.ReplaceAllStringFunc(name, func(digits string) string {
		digits = strings.TrimLeft(digits, "0")
		return fmt.Sprintf("%03d%s", len(digits), digits)
	})
}

var extension = regexp.MustCompile(`\.[A-Za-z]+$`)
