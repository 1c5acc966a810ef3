package clustertest

import (
	"encoding/json"
	"errors"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

type finding struct{ ID, Severity, Summary, Fix string }

// diagnose runs a command that ends in diagnose network, and returns its warnings and its other findings.
func (b *bed) diagnose(command ...string) (warnings, others []finding) {
	b.t.Helper()
	j := b.head.start(append(slices.Clip(command), "--format", "json")...)
	err := j.wait(time.Now().Add(patience))
	var report struct {
		Findings []finding
		Checked  []string
	}
	if json.NewDecoder(strings.NewReader(j.read(j.stdout))).Decode(&report) != nil || !slices.Contains(report.Checked, "slow-link") {
		b.t.Fatalf("checked no links: %v: %v", err, j)
	}
	for _, f := range report.Findings {
		if f.Severity == "info" {
			others = append(others, f)
		} else {
			warnings = append(warnings, f)
		}
	}
	if exit, failed := errors.AsType[*exec.ExitError](err); failed != (len(warnings) > 0) || failed && exit.ExitCode() != 1 {
		b.t.Errorf("ended with %v: %v", err, j)
	}
	return warnings, others
}

func (b *bed) checkWarns(summary string, command ...string) (others []finding) {
	b.t.Helper()
	warnings, others := b.diagnose(command...)
	if len(warnings) != 1 || warnings[0].ID != "slow-link" || !strings.HasPrefix(warnings[0].Summary, summary) {
		b.t.Errorf("%q warned of %+v, want %q alone", command, warnings, summary)
	}
	return others
}

// limit slows what a machine sends through an interface.
func (m *machine) limit(iface string) (lift func()) {
	m.t.Helper()
	m.run("tc", "qdisc", "add", "dev", iface, "root", "tbf", "rate", "20mbit", "burst", "128kb", "latency", "20ms")
	return func() { m.run("tc", "qdisc", "del", "dev", iface, "root") }
}

func TestDiagnoseNamesALimitedHost(t *testing.T) {
	b := newBedOf(t, 4, ethernet)
	need(t, "tc")
	need(t, mpich.command[0])
	must(t, buildDiagnoseOnce())
	b.startSSH()
	overSSH := []string{diagnose, "network", "-hosts", "n[1-4]", "--ssh", ssh}
	if warnings, _ := b.diagnose(overSSH...); len(warnings) > 0 {
		t.Errorf("without a limit: %+v", warnings)
	}

	b.head.run(osubench, "run", "-hosts", "n1,n2,n3", "--ssh", ssh, "--json", "ring.json", ring)
	lift := b.hosts()[2].limit(ethernet.iface)
	b.checkWarns("Host n3 sends slowly", append(overSSH, "--json", "links.json")...)
	lift()
	b.checkWarns("Host n3 sends slowly", diagnose, "links.json")
	advice := b.checkWarns("Host n3 sends slowly", diagnose, "network", "links.json", "ring.json")
	if !slices.ContainsFunc(advice, func(f finding) bool { return strings.Contains(f.Summary, "ring.json") }) {
		t.Errorf("no word on the order of hosts: %+v", advice)
	}

	b.head.limit(ethernet.port(b.n2))
	b.checkWarns("Host n2 receives slowly",
		mpich.command[0], "-launcher", "ssh", "-launcher-exec", ssh, "-hosts", "n1:2,n2,n3:2,n4", "-np", "6", diagnose, "network")
	b.checkNothingRunsBy(time.Now().Add(patience))
}

func TestDiagnoseMeasuresASlurmAllocation(t *testing.T) {
	b := newBed(t)
	need(t, "tc")
	must(t, buildDiagnoseOnce())
	b.startSlurm()
	alone := b.head.start("srun", "-N1", "-n2", "--mpi=pmi2", diagnose, "network")
	alone.failBy(time.Now().Add(patience), "two hosts or more", "exit code 2")
	b.n2.limit(ethernet.iface)
	b.checkWarns("The link from n2 to n1 is slow", "salloc", "--quiet", "-N2", "-n4", diagnose, "network")
}
