package clustertest

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"sync"
	"testing"

	// So that a change to the runtime, the launcher or the link analysis voids a cached result.
	_ "example.com/osubench/analysis"
	_ "example.com/osubench/benchmarks/linkprobe"
	_ "example.com/osubench/benchmarks/runner"
)

const envRequire = "OSUBENCH_REQUIRE_CLUSTER"

// built is the folder of the binaries under test.
var built string

func TestMain(m *testing.M) {
	// The parallel tests wait for time-outs, and so need no CPU each.
	if err := flag.Set("test.parallel", "16"); err != nil {
		log.Fatal(err)
	}
	if err := os.Setenv("PATH", os.Getenv("PATH")+":/usr/sbin:/sbin"); err != nil {
		log.Fatal(err)
	}
	var err error
	if built, err = os.MkdirTemp("", "clustertest"); err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(built) }()
	m.Run()
}

var buildOnce = sync.OnceValue(func() error { return build("-o", built, "../cmd/osubench", "../examples/ring") })

var buildDiagnoseOnce = sync.OnceValue(func() error { return build("-o", built, "../cmd/diagnose") })

func build(args ...string) error {
	cmd := exec.Command("go", append([]string{"build", "-buildvcs=false"}, args...)...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, out)
	}
	return nil
}

// unavailable ends a test that this machine cannot run.
func unavailable(t *testing.T, reason string) {
	t.Helper()
	if os.Getenv(envRequire) == "1" {
		t.Fatalf("%s, and %s=1", reason, envRequire)
	}
	t.Skip(reason)
}

// need returns the path of a program that the test cannot do without.
func need(t *testing.T, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		unavailable(t, program+" is not installed")
	}
	return path
}
