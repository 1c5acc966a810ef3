package importer

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestFolderSkipsStraysAndRefusesDamage(t *testing.T) {
	const (
		table  = "# OSU MPI Latency Test v7.5\n# osubench v1: 2 ranks on one host\n# Size Avg Latency(us)\n8 0.28\n"
		record = `{"format":"osubench-result","version":1,"launches":[{"series":[{"unit":"us","points":[{"bytes":8,"value":0.28}]}]}]}`
	)
	folder := t.TempDir()
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	strays := []string{".a.swp", "README", "b.txt~", "notes.md", "a.txt"}
	for _, name := range strays[:4] {
		write(name, table)
	}
	write("notes", "nothing here")
	if _, _, err := ReadResults(folder); err == nil {
		t.Error("a folder of strays gave no error")
	}
	write("a.json", record)
	write("a.txt", table)
	write("b.txt", table)
	write("report.md", table)
	files, skipped, err := ReadResults(folder)
	if err != nil || len(files) != 2 || filepath.Base(files[0].Path) != "a.json" || filepath.Base(files[1].Path) != "b.txt" {
		t.Fatalf("read %v, %v; want a.json and b.txt", files, err)
	}
	for _, name := range append(strays, "notes") {
		if !slices.ContainsFunc(skipped, func(s Skipped) bool { return filepath.Base(s.Path) == name }) {
			t.Errorf("%s is not among %v", name, skipped)
		}
	}
	if len(skipped) != len(strays)+1 {
		t.Errorf("skipped %v; an earlier report must not be listed", skipped)
	}
	write("c.json", record[:60])
	if _, _, err := ReadResults(folder); err == nil || !strings.Contains(err.Error(), "c.json") {
		t.Errorf("a file cut short gave %v", err)
	}
}
