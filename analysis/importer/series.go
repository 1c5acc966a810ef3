package importer

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"example.com/osubench/benchmarks/result"
	"example.com/osubench/runtime/timeline"
)

// The limits on a series, which is held in memory.
const (
	maxSeriesFiles = 20_000
	maxSeriesRows  = 2_000_000
)

// An Entry is a step of a series: a file of its folder, or a subfolder of repeats.
type Entry struct {
	Name  string
	Files []File
}

// ReadSeries reads a folder as [ReadResults] does, and each of its subfolders as one more entry.
// It keeps each row's figure and how the job was set up, but no samples or counters.
func ReadSeries(folder string) (entries []Entry, skipped []Skipped, err error) {
	paths, err := listSeries(folder)
	if err != nil {
		return nil, nil, err
	}
	files, skipped, err := readBriefly(paths)
	if err != nil {
		return nil, nil, err
	}
	files, copies := dropPrintedCopies(files)
	for _, f := range files {
		relative, _ := filepath.Rel(folder, f.Path)
		name, _, _ := strings.Cut(relative, string(filepath.Separator))
		if len(entries) == 0 || entries[len(entries)-1].Name != name {
			entries = append(entries, Entry{Name: name})
		}
		entries[len(entries)-1].Files = append(entries[len(entries)-1].Files, f)
	}
	if len(entries) == 0 {
		return nil, nil, fmt.Errorf("no file in %s or its subfolders holds a result; put result files there, or the output of an OSU or Intel benchmark", folder)
	}
	return entries, worthNoting(skipped, copies), nil
}

func listSeries(folder string) (paths []string, err error) {
	if !isFolder(folder) {
		return nil, fmt.Errorf("%s is not a folder; give the folder that holds the results", folder)
	}
	listed, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	for _, entry := range listed {
		path := filepath.Join(folder, entry.Name())
		if strings.HasPrefix(entry.Name(), ".") || !isFolder(path) {
			paths = append(paths, path)
		} else if repeats, err := os.ReadDir(path); err != nil {
			return nil, err
		} else {
			for _, repeat := range repeats {
				paths = append(paths, filepath.Join(path, repeat.Name()))
			}
		}
		if len(paths) > maxSeriesFiles {
			return nil, fmt.Errorf("%s has more than the limit of %d files; move the oldest away", folder, maxSeriesFiles)
		}
	}
	return paths, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// readBriefly reads paths on several CPUs. Its results and its error are those of reading them in order.
func readBriefly(paths []string) (files []File, skipped []Skipped, err error) {
	// Each reader holds a whole file.
	const mostReaders = 8
	type outcome struct {
		runs []*result.Run
		why  string
		err  error
	}
	outcomes := make([]outcome, len(paths))
	var next, rows atomic.Int64
	var readers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), mostReaders) {
		readers.Go(func() {
			var buffer bytes.Buffer
			for i := int(next.Add(1)) - 1; i < len(paths) && rows.Load() <= maxSeriesRows; i = int(next.Add(1)) - 1 {
				o := &outcomes[i]
				if run := readCleanResult(paths[i], &buffer); run != nil {
					o.runs = []*result.Run{run}
				} else if o.runs, o.why, o.err = readEntry(paths[i]); o.err != nil {
					next.Store(int64(len(paths)))
				}
				for _, run := range o.runs {
					rows.Add(int64(dropDetail(run)))
				}
			}
		})
	}
	readers.Wait()
	if rows.Load() > maxSeriesRows {
		return nil, nil, fmt.Errorf("the results have more than the limit of %d rows and ranks, over all launches; move the oldest away", maxSeriesRows)
	}
	for i, o := range outcomes {
		if o.why != "" {
			skipped = append(skipped, Skipped{paths[i], o.why})
		} else {
			files, err = append(files, File{paths[i], o.runs}), cmp.Or(err, o.err)
		}
	}
	return files, skipped, err
}

// readCleanResult returns the run in a .json file that is as osubench wrote it, and otherwise nil.
// It cuts out the samples unread: they are most of the file, and of the time that [ReadFile] takes.
func readCleanResult(path string, buffer *bytes.Buffer) *result.Run {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxBytes || filepath.Ext(path) != ".json" || strings.HasPrefix(info.Name(), ".") {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	buffer.Reset()
	if _, err := buffer.ReadFrom(file); err != nil {
		return nil
	}
	run, err := result.Decode(emptyLists(emptyLists(buffer.Bytes(), `samples":[`), `worst":[`))
	if err != nil || adoptRanks(run, path) != nil {
		return nil
	}
	return run
}

// emptyLists removes, in place, the numbers of each JSON list that follows opening.
func emptyLists(data []byte, opening string) []byte {
	kept := data[:0]
	for {
		start := bytes.Index(data, []byte(opening))
		if start < 0 {
			return append(kept, data...)
		}
		start += len(opening)
		kept, data = append(kept, data[:start]...), data[start:]
		data = data[max(0, bytes.IndexByte(data, ']')):]
	}
}

// dropDetail frees what a series has no use for, and counts the rows and ranks that remain.
func dropDetail(run *result.Run) (rows int) {
	for i := range run.Launches {
		launch := &run.Launches[i]
		launch.Links, launch.Watch = nil, nil
		for j := range launch.Ranks {
			launch.Ranks[j].Counters, launch.Ranks[j].Transports = timeline.Counters{}, nil
		}
		for j := range launch.Series {
			points := slices.Clone(launch.Series[j].Points)
			for k := range points {
				points[k].Samples, points[k].Worst, points[k].PerRank, points[k].Figures = nil, nil, nil, nil
			}
			launch.Series[j].Points, rows = points, rows+len(points)
		}
		rows += len(launch.Ranks)
	}
	return rows
}
