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

// OfJob is [Of] with the number of ranks in each table's name, so that jobs of different sizes do not line up.
// A program that osubench ran has one reading, its wall time. A launch that failed or received wrong data has none.
func OfJob(run *result.Run, launch *result.Launch) []Reading {
	if launch.Failure != "" {
		return nil
	}
	if len(launch.Series) > 0 || launch.WallSeconds <= 0 {
		sized := result.Launch{Series: slices.Clone(launch.Series), Variant: launch.Variant}
		for i := range sized.Series {
			sized.Series[i].Ranks = cmp.Or(sized.Series[i].Ranks, len(launch.Ranks))
		}
		readings := Of(&sized)
		if slices.ContainsFunc(readings, func(r Reading) bool { return r.Point.Validation == result.Fail }) {
			return nil
		}
		return readings
	}
	program := programOf(run.Source.Command)
	if len(program) == 0 {
		return nil
	}
	table := Table{Benchmark: "wall time of " + program[0], Unit: result.Microseconds, Settings: words.Count(len(launch.Ranks), "rank")}
	// Arguments may hold secrets, so a checksum stands for them.
	if len(program) > 1 {
		table.Settings += fmt.Sprintf(", arguments #%06x", crc32.ChecksumIEEE([]byte(strings.Join(program[1:], "\x00")))>>8)
	}
	return []Reading{{Row: Row{Table: table}, Point: &result.Point{Value: launch.WallSeconds * 1e6}}}
}

// programOf returns the program and its arguments from the command line of osubench run, or nothing for another command.
func programOf(command []string) []string {
	isRun := false
	for i := 1; i < len(command); i++ {
		switch word, name := command[i], strings.TrimLeft(command[i], "-"); {
		case word == name && isRun:
			return command[i:]
		case word == name && word != "run":
			return nil
		case word == name:
			isRun = true
		case strings.Contains(word, "=") || slices.Contains([]string{"", "show-binding", "restart"}, name):
		case (name == "env" || name == "genv") && i+1 < len(command) && !strings.Contains(command[i+1], "="):
			i += 2
		default:
			i++
		}
	}
	return nil
}
