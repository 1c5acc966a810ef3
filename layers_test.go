package osubench_test

import (
	"os/exec"
	"strings"
	"testing"
)

func TestImportsRunOneWay(t *testing.T) {
	const module = "example.com/osubench/"
	forbidden := map[string][]string{
		"./runtime/internal/sys": {module + "runtime/"},
		"./runtime/internal/shm": {module + "runtime/internal/p2p"},
		"./runtime/internal/p2p": {module + "runtime/internal/coll"},
		"./runtime/...":          {module + "benchmarks", module + "analysis", "gonum.org", "github.com/spf13"},
		"./runtime/launch":       {module + "runtime/mpi"},
		"./benchmarks/result":    {module + "runtime/internal", module + "runtime/mpi"},
		"./benchmarks/...":       {module + "analysis"},
		"./analysis/...":         {module + "runtime/mpi", module + "reports"},
		"./cmd/osubench":         {module + "analysis", "gonum.org"}, // every rank would pay for their start-up
	}
	for pattern, prefixes := range forbidden {
		listed, err := exec.Command("go", "list", "-f", `{{join .Deps "\n"}}`, pattern).Output()
		if err != nil || len(listed) == 0 {
			t.Fatalf("go list %s: %v", pattern, err)
		}
		for dependency := range strings.FieldsSeq(string(listed)) {
			for _, prefix := range prefixes {
				if strings.HasPrefix(dependency, prefix) {
					t.Errorf("%s depends on %s", pattern, dependency)
				}
			}
		}
	}
}
