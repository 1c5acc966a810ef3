package reports

import (
	"encoding/json"
	"image/png"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/osubench/analysis"
)

func write(t *testing.T, dir string, r *analysis.Report) map[string]string {
	t.Helper()
	if err := WriteFolder(dir, r); err != nil {
		t.Fatal(err)
	}
	return contents(t, dir)
}

func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			t.Fatal(err)
		}
		files[entry.Name()] = string(content)
	}
	return files
}

func put(t *testing.T, dir, name, content string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestFolderIsWholeAndTheSameEachTime(t *testing.T) {
	const text = "../A b/節"
	files := write(t, filepath.Join(t.TempDir(), "new", "deep"), reportSaying(text))
	if !maps.Equal(files, write(t, t.TempDir(), reportSaying(text))) {
		t.Error("the same report gave other files")
	}
	for _, name := range []string{"report-01-a-b.png", "report-02-a-b.png", "report-03-a-b.png"} {
		if _, err := png.Decode(strings.NewReader(files[name])); err != nil || !strings.Contains(files[MarkdownName], "]("+name+")") {
			t.Errorf("%s is not linked, or does not open: %v", name, err)
		}
	}
	var r analysis.Report
	if err := json.Unmarshal([]byte(files[jsonName]), &r); err != nil || r.Verdict != text {
		t.Errorf("%s has the verdict %q: %v", jsonName, r.Verdict, err)
	}
}

func TestOnlyAnEarlierReportIsReplaced(t *testing.T) {
	dir := t.TempDir()
	earlier := write(t, dir, reportSaying("old"))
	put(t, dir, "report-01-old-copy.png", earlier["report-01-old.png"])
	put(t, dir, "report-09-mine.png", "mine")
	got := slices.Sorted(maps.Keys(write(t, dir, &analysis.Report{})))
	if want := []string{"report-01-old-copy.png", "report-09-mine.png", jsonName, MarkdownName}; !slices.Equal(got, want) {
		t.Errorf("the folder holds %q, want %q", got, want)
	}
}

func TestAReportWithNotesAddedIsKept(t *testing.T) {
	dir := t.TempDir()
	put(t, dir, MarkdownName, "My notes.\n"+write(t, dir, &analysis.Report{})[MarkdownName])
	if err := WriteFolder(dir, &analysis.Report{}); err == nil || !strings.HasPrefix(contents(t, dir)[MarkdownName], "My notes.") {
		t.Errorf("the notes are lost, or writing gave no error: %v", err)
	}
}

func TestAUsersFileStopsTheReportAndNothingChanges(t *testing.T) {
	for _, name := range []string{MarkdownName, jsonName, "report-02-new.png"} {
		dir := t.TempDir()
		before := write(t, dir, &analysis.Report{})
		put(t, dir, name, "mine")
		before[name] = "mine"
		if err := CheckFolder(dir); (err == nil) != pictureName.MatchString(name) {
			t.Errorf("%s: the check gave %v", name, err)
		}
		if err := WriteFolder(dir, reportSaying("new")); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: writing gave %v", name, err)
		}
		if !maps.Equal(before, contents(t, dir)) {
			t.Errorf("%s: the folder changed", name)
		}
	}
}
