package docstest

import (
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	// So that a change to the binaries voids a cached result.
	_ "example.com/osubench/analysis/capture"
	_ "example.com/osubench/benchmarks/runner"
	_ "example.com/osubench/reports"
)

// instead maps text of a page to what the test runs in its place.
type instead map[string]string

var pages = map[string]instead{
	"README.md": {
		"CGO_ENABLED=0 go install ./cmd/...": "true", // releasetest runs it
		"allgather -ppn 28 ":                 "allgather -ppn 28 -m 8 -i 2 -x 0 ",
		"latency --cpu-map 0:0":              "latency -m 8:64 -i 5000 --cpu-map 0:0",
		"diagnose -- mpiexec -np 4 ./app":    "true",
		"go test ./...":                      "true", // which would run this test
	},
	"docs/accuracy.md":     nil,
	"docs/architecture.md": nil,
	"docs/binding.md":      nil,
	"docs/checkpoints.md": {
		"stencil -np 2":    "stencil -np 2 --grid 256 -i 100",
		"interval 100ms":   "interval 1us",
		"placements -np 8": "placements -np 4 --launches 1 -i 10 --grid 32",
	},
	"docs/clusters.md":              nil,
	"docs/diagnose.md":              nil,
	"docs/diagnose-backpressure.md": nil,
	"docs/diagnose-binding.md":      nil,
	"docs/diagnose-compare.md":      {"latency --launches 10": "latency -m 8:16 -i 10 -x 1 --launches 2"},
	"docs/diagnose-curves.md":       {"latency -m 65536": "latency -m 65536 -i 10 -x 1"},
	"docs/diagnose-history.md":      {"latency --launches 5": "latency -m 8:16 -i 10 -x 1"},
	"docs/diagnose-live.md":         nil,
	"docs/diagnose-network.md":      nil,
	"docs/diagnose-reports.md":      {"latency --launches 10": "latency -m 8:16 -i 10 -x 1 --launches 2"},
	"docs/install.md":               {"CGO_ENABLED=0 go install ./cmd/...": "true"}, // releasetest runs it
	"docs/osubench.md":              nil,
	"docs/performance.md":           nil,
	"docs/result-file.md":           nil,
	"docs/runtime.md":               nil,
	"docs/slowdowns.md":             nil,
	"docs/diagnose-explain.md":      nil,
}

func TestMain(m *testing.M) {
	bin, err := os.MkdirTemp("", "docstest")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(bin) }()
	if out, err := exec.Command("go", "build", "-o", bin, "../cmd/...").CombinedOutput(); err != nil {
		log.Panicf("%v\n%s", err, out)
	}
	if err := os.Setenv("PATH", bin+":"+os.Getenv("PATH")); err != nil {
		log.Panic(err)
	}
	m.Run()
}

// Pages take turns, since one's jobs would be another's noise.
func TestPages(t *testing.T) {
	for path, changes := range pages {
		t.Run(filepath.Base(path), func(t *testing.T) {
			var toRun []command
			for _, c := range commandsOf(readPage(t, path, changes)) {
				if !c.NotRun {
					toRun = append(toRun, c)
				} else if err := parse(c.Text); err != nil {
					t.Errorf("line %d: %v", c.Line, err)
				}
			}
			if len(toRun) == 0 {
				return
			}
			if err := run(t, toRun); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestEveryPageIsListed(t *testing.T) {
	paths, err := fs.Glob(os.DirFS(".."), "docs/*.md")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no pages: %v", err)
	}
	for _, path := range paths {
		if _, listed := pages[path]; !listed {
			t.Errorf("add %s to pages", path)
		}
	}
}

func readPage(t *testing.T, path string, changes instead) string {
	text, err := os.ReadFile(filepath.Join("..", path))
	if err != nil {
		t.Fatal(err)
	}
	page := string(text)
	for old, changed := range changes {
		if !strings.Contains(page, old) {
			t.Fatalf("the page no longer has %q; change its entry in pages", old)
		}
		page = strings.ReplaceAll(page, old, changed)
	}
	return page
}
