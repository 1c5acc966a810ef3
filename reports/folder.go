package reports

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"example.com/osubench/analysis"
)

// MarkdownName is the file of a report that links to the others.
const MarkdownName = "report.md"

const jsonName = "report.json"

type file struct {
	name    string
	content []byte
}

// stamp is written into each file of a report. It has the file's name, so a renamed copy is the user's.
func stamp(name string) string { return "Written by diagnose as " + name + "." }

// stampReach is how near to the start of a picture or of JSON its stamp is.
const stampReach = 256

// footer ends the markdown. People add notes to that, and the checksum then shows that it has become theirs.
func footer(text []byte) string {
	return fmt.Sprintf("\n<!-- %s Checksum %08x -->\n", stamp(MarkdownName), crc32.ChecksumIEEE(text))
}

func isOwn(path string) bool {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = f.Close() }()
	if info.Name() != MarkdownName {
		start, _ := io.ReadAll(io.LimitReader(f, stampReach))
		return bytes.Contains(start, []byte(stamp(info.Name())))
	}
	text, _ := io.ReadAll(io.LimitReader(f, 2*maxMarkdown))
	end := max(0, len(text)-len(footer(nil)))
	return string(text[end:]) == footer(text[:end])
}

func checkReplaceable(path string) error {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) || isOwn(path) {
		return nil
	} else if err != nil {
		return err
	}
	return fmt.Errorf("%s is not from an earlier report, or was edited, and would be overwritten; move it, or name another folder", path)
}

// CheckFolder finds out, changing nothing, whether [WriteFolder] would be refused.
func CheckFolder(dir string) error {
	existing := filepath.Clean(dir)
	info, err := os.Stat(existing)
	for err != nil && existing != filepath.Dir(existing) {
		existing = filepath.Dir(existing)
		info, err = os.Stat(existing)
	}
	if err == nil && !info.IsDir() {
		return fmt.Errorf("%s is a file; name a folder", existing)
	}
	stage, err := newStage(existing)
	if err != nil {
		return err
	}
	if err := os.Remove(stage); err != nil {
		return err
	}
	if err := checkReplaceable(filepath.Join(dir, MarkdownName)); err != nil {
		return err
	}
	return checkReplaceable(filepath.Join(dir, jsonName))
}

// newStage makes a folder in dir where files are written before they get their names.
func newStage(dir string) (string, error) {
	stage, err := os.MkdirTemp(dir, ".diagnose-")
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return "", fmt.Errorf("cannot write in %s: %w", dir, cause.Err)
	}
	return stage, err
}

// WriteFolder writes r into dir as report.md, its pictures and report.json. It
// replaces an earlier report, pictures and all, and touches no other file.
func WriteFolder(dir string, r *analysis.Report) error {
	files, err := render(r)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	stage, err := newStage(dir)
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(stage) }()
	for _, f := range files {
		if err := checkReplaceable(filepath.Join(dir, f.name)); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(stage, f.name), f.content, 0o666); err != nil {
			return err
		}
	}
	for _, f := range files {
		if err := os.Rename(filepath.Join(stage, f.name), filepath.Join(dir, f.name)); err != nil {
			return err
		}
	}
	return removeStale(dir, files)
}

func removeStale(dir string, current []file) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		name := entry.Name()
		isCurrent := slices.ContainsFunc(current, func(f file) bool { return f.name == name })
		if path := filepath.Join(dir, name); pictureName.MatchString(name) && !isCurrent && isOwn(path) {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return err
}

// render returns the files of a report. report.md is the last, so that it never links to a file that is not there yet.
func render(r *analysis.Report) ([]file, error) {
	links := namePictures(r.Exhibits)
	files, err := drawPictures(r.Exhibits, links)
	if err != nil {
		return nil, err
	}
	data, err := json.MarshalIndent(struct {
		Origin string `json:"origin"`
		*analysis.Report
	}{stamp(jsonName), r}, "", "  ")
	text := []byte(markdown(r, links))
	return append(files, file{jsonName, append(data, '\n')}, file{MarkdownName, append(text, footer(text)...)}), err
}
