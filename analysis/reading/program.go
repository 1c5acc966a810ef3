package reading

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"example.com/osubench/benchmarks/result"
	"example.com/osubench/internal/words"
)

// WallTime begins the name of a table whose one row is the time that a whole command took.
const WallTime = "wall time"

// OfJob is [Of] with the number of ranks in each table's name, so that jobs of different sizes do not line up.
// A program that osubench ran has one reading, its wall time. A launch with a [Fault] has none.
func OfJob(run *result.Run, launch *result.Launch) []Reading {
	switch {
	case Fault(launch) != "":
		return nil
	case len(launch.Series) == 0 && launch.WallSeconds > 0 && len(run.Source.Command) > 0:
		return []Reading{{Row: Row{Table: programTable(run.Source, len(launch.Ranks))}, Point: &result.Point{Value: launch.WallSeconds * 1e6}}}
	}
	sized := result.Launch{Series: slices.Clone(launch.Series), Variant: launch.Variant}
	for i := range sized.Series {
		sized.Series[i].Ranks = cmp.Or(sized.Series[i].Ranks, len(launch.Ranks))
	}
	return Of(&sized)
}

// Fault says why the figures of a launch cannot be trusted, as the end of a sentence. It is empty if they can.
func Fault(launch *result.Launch) string {
	if launch.Failure != "" {
		return "failed: " + launch.Failure
	}
	for _, series := range launch.Series {
		if slices.ContainsFunc(series.Points, func(p result.Point) bool { return p.Validation == result.Fail }) {
			return "received wrong data."
		}
	}
	return ""
}

// HostOrder lists the hosts of a launch in the order of its ranks, once for each stretch of them.
func HostOrder(launch *result.Launch) (hosts []string) {
	for _, rank := range launch.Ranks {
		hosts = append(hosts, rank.Host)
	}
	return slices.Compact(hosts)
}

// programTable knows a file that does not record its program by its whole command.
func programTable(source result.Source, ranks int) Table {
	table := Table{Benchmark: WallTime, Unit: result.Microseconds, Settings: words.Count(ranks, "rank")}
	if len(source.Program) == 0 {
		table.Settings += ", command " + Checksum(withoutResultFile(source.Command))
		return table
	}
	table.Benchmark += " of " + source.Program[0]
	if len(source.Program) > 1 {
		table.Settings += ", arguments " + Checksum(source.Program[1:])
	}
	return table
}

// Checksum stands in a report for a list that is too long to show, or that may hold secrets.
func Checksum(list []string) string {
	return fmt.Sprintf("#%06x", crc32.ChecksumIEEE([]byte(strings.Join(list, "\x00")))>>8)
}

// withoutResultFile drops the first --json FILE, which is osubench's own and differs between runs of one job.
func withoutResultFile(command []string) []string {
	for i, word := range command {
		switch name, _, hasValue := strings.Cut(word, "="); {
		case name != "--json" && name != "-json":
		case hasValue:
			return slices.Concat(command[:i], command[i+1:])
		default:
			return slices.Concat(command[:i], command[min(i+2, len(command)):])
		}
	}
	return command
}
