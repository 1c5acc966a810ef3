// Package importer turns result files and other tools' output into
// [result.Run] values. It recognises the format, and a text may mix several.
package importer

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"example.com/osubench/benchmarks/result"
)

// The limits on one input.
const (
	maxBytes    = 256 << 20
	maxRanks    = 1_000_000
	maxRowBytes = 64 << 10
	maxCPUs     = 8192 // the most that Linux can be built for
)

var (
	errTooLarge  = fmt.Errorf("larger than the limit of %d MiB; pass only the part that holds the job's output", maxBytes>>20)
	errLongLine  = fmt.Errorf("the binding line is longer than the limit of %d KiB; give each rank a line", maxRowBytes>>10)
	errManyLines = fmt.Errorf("more than the limit of %d binding lines; pass one job's output at a time", maxRanks)
	errHighCPU   = fmt.Errorf("a CPU is past the limit of %d", maxCPUs-1)
)

var errUnrecognised = errors.New("nothing recognised")

// A format is one kind of input.
type format struct {
	name string
	// read returns nothing for a text without the format, and an error for one
	// where it is present but damaged.
	read func(text) ([]*result.Run, error)
}

var formats = []format{
	{"osubench result files (--json)", readResultFiles},
	{"osubench timelines (--trace)", readTrace},
	{"binding tables of MVAPICH2 (MV2_SHOW_CPU_BINDING=1) and osubench (plan, --show-binding)", readRankTables},
	{"bindings printed by Open MPI, Intel MPI, Hydra, Slurm, Cray PALS, xthi, hello_jobstep, OpenMP and taskset", readBindingRecords},
	{"tables of the OSU benchmarks, the Intel MPI Benchmarks and osubench", readCurves},
	{"log lines about shared memory or cross-memory attach from Open MPI, UCX, libfabric and other MPIs", readLogs},
	{"osubench's reports of a deadlock", readDeadlocks},
}

// Formats names the kinds of input that are recognised.
func Formats() []string {
	names := make([]string, len(formats))
	for i, f := range formats {
		names[i] = f.name
	}
	return names
}

// Read returns the runs in r, citing them by name. Finding none is an error.
func Read(name string, r io.Reader) ([]*result.Run, error) { return read(name, r, 0) }

// ReadFile is [Read] on the file at path.
func ReadFile(path string) ([]*result.Run, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: no such file; give the path of a result file or a job's output, or - for standard input", path)
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, fmt.Errorf("%s is a folder; name the files in it, as in %s/*", path, strings.TrimRight(path, "/"))
	case info.Size() > maxBytes:
		return nil, fmt.Errorf("%s: %w", path, errTooLarge)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return read(path, file, int(info.Size()))
}

func read(name string, r io.Reader, sizeHint int) ([]*result.Run, error) {
	t, err := readText(name, r, sizeHint)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	var runs []*result.Run
	for _, f := range formats {
		found, err := f.read(t)
		if err != nil {
			return nil, err
		}
		runs = append(runs, found...)
	}
	if len(runs) == 0 {
		return nil, fmt.Errorf("%s: %w; the formats read are: %s", name, errUnrecognised, strings.Join(Formats(), "; "))
	}
	return runs, nil
}
