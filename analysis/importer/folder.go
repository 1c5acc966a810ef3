package importer

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"example.com/osubench/benchmarks/result"
)

// A File is the runs that one file holds.
type File struct {
	Path string
	Runs []*result.Run
}

// A Skipped is an entry of a folder that was not taken for results.
type Skipped struct {
	Path, Why string
}

func (s Skipped) String() string { return fmt.Sprintf("%s was skipped: %s", s.Path, s.Why) }

// strayName matches files that may quote or copy a table without being a run of it.
var strayName = regexp.MustCompile(`(?i)^readme|~$|\.(?:md|rst|html?|png|svg|pdf|bak|orig|tar|tgz|gz|xz|zst|zip)$`)

// ReadResults reads the benchmark results in the file at path, or in the files of that folder, in
// order of name. It skips what else a folder holds. A damaged file, or no result at all, is an error.
func ReadResults(path string) (files []File, skipped []Skipped, err error) {
	if info, statErr := os.Stat(path); statErr != nil || !info.IsDir() {
		runs, err := ReadFile(path)
		if err == nil && !slices.ContainsFunc(runs, isBenchmark) {
			err = fmt.Errorf("%s holds no benchmark table; give a result file, or the output of an OSU or Intel benchmark", path)
		}
		return []File{{path, runs}}, nil, err
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, nil, err
	}
	for _, entry := range entries {
		name := filepath.Join(path, entry.Name())
		runs, why, err := readEntry(name)
		switch {
		case err != nil:
			return nil, nil, err
		case why != "":
			skipped = append(skipped, Skipped{name, why})
		default:
			files = append(files, File{name, runs})
		}
	}
	files, copies := dropPrintedCopies(files)
	if len(files) == 0 {
		return nil, nil, fmt.Errorf("no file in the folder %s holds a benchmark table; subfolders, documents and hidden files are not read", path)
	}
	return files, worthNoting(skipped, copies), nil
}

// reportName matches the files that --out writes.
var reportName = regexp.MustCompile(`^report(?:\.md|\.json|-\d+.*\.png)$`)

// worthNoting leaves out an earlier report, so that one written among the results does not change the next.
func worthNoting(skipped, copies []Skipped) []Skipped {
	return slices.DeleteFunc(append(skipped, copies...), func(s Skipped) bool { return reportName.MatchString(filepath.Base(s.Path)) })
}

// readEntry returns the runs in a file of a folder, or why it is skipped.
func readEntry(path string) (runs []*result.Run, why string, err error) {
	switch name := filepath.Base(path); {
	case strings.HasPrefix(name, "."):
		return nil, "it is hidden", nil
	case strayName.MatchString(name):
		return nil, "its name is that of a document, a backup or an archive", nil
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, "it is not a file", nil
	}
	runs, err = ReadFile(path)
	if errors.Is(err, errUnrecognised) || err == nil && !slices.ContainsFunc(runs, isBenchmark) {
		return nil, "it holds no benchmark table", nil
	}
	return runs, "", err
}

// isBenchmark reports whether run has a table, failed before it had one, or is a program that osubench timed.
func isBenchmark(run *result.Run) bool {
	return slices.ContainsFunc(run.Launches, func(l result.Launch) bool {
		return len(l.Series) > 0 || l.Failure != "" || l.WallSeconds > 0 && len(run.Source.Command) > 0
	})
}

// dropPrintedCopies drops x.txt from "osubench --json x.json >x.txt", which would count the same launches again.
func dropPrintedCopies(files []File) (kept []File, copies []Skipped) {
	read := map[string]bool{}
	for _, f := range files {
		read[f.Path] = true
	}
	for _, f := range files {
		record := strings.TrimSuffix(f.Path, filepath.Ext(f.Path)) + ".json"
		if record != f.Path && read[record] && !slices.ContainsFunc(f.Runs, isNotPrintedByOsubench) {
			copies = append(copies, Skipped{f.Path, "it is the printed table of " + filepath.Base(record)})
		} else {
			kept = append(kept, f)
		}
	}
	return kept, copies
}

func isNotPrintedByOsubench(run *result.Run) bool {
	return isBenchmark(run) && (run.Source.Tool != result.ToolOsubench || len(run.Source.Command) > 0)
}
