package clustertest

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// The paths that every machine has.
const (
	bin      = "/run/bin"
	osubench = bin + "/osubench"
	diagnose = bin + "/diagnose"
	ring     = bin + "/ring"
	shared   = "/run/shared"
	home     = shared + "/home"
)

// bootScript is a machine's first process. Bash reaps orphans while it reads, and
// its input ends with the test process, so no machine outlives even a crashed test.
const bootScript = `set -e
mount -t proc proc /proc
echo "$1" >/proc/sys/kernel/hostname
mount -t tmpfs tmpfs /run
mkdir /run/sshd ` + bin + " " + shared + `
mount --bind "$2" ` + bin + `
mount --bind "$3" ` + shared + `
for private in /tmp /var/tmp /dev/shm; do mount -t tmpfs tmpfs $private; done
for file in hosts passwd resolv.conf; do [ ! -e /etc/$file ] || mount --bind ` + shared + `/$file /etc/$file; done
ip link set lo up
echo ready
read`

// A machine has its own network, name, processes and mounts. All share the CPUs.
type machine struct {
	t    *testing.T
	name string
	init *os.Process
}

func boot(t *testing.T, name, sharedFolder string) *machine {
	t.Helper()
	cmd := exec.Command("bash", "-c", bootScript, "boot", name, built, sharedFolder)
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:   syscall.CLONE_NEWNET | syscall.CLONE_NEWUTS | syscall.CLONE_NEWPID | syscall.CLONE_NEWIPC,
		Unshareflags: syscall.CLONE_NEWNS,
	}
	_, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		unavailable(t, "namespaces are not permitted: "+err.Error())
	}
	m := &machine{t, name, cmd.Process}
	t.Cleanup(func() {
		m.powerOff()
		_ = cmd.Wait()
	})
	if line, _ := bufio.NewReader(out).ReadString('\n'); line != "ready\n" {
		unavailable(t, "cannot set up a namespace: "+line)
	}
	return m
}

// powerOff kills every process of the machine, as they all end with its first.
func (m *machine) powerOff() { _ = m.init.Kill() }

func (m *machine) pid() string { return strconv.Itoa(m.init.Pid) }

// path leads from the test process to a file as the machine sees it.
func (m *machine) path(inside string) string { return filepath.Join("/proc", m.pid(), "root", inside) }

func (m *machine) command(args ...string) *exec.Cmd {
	enter := []string{"--target", m.pid(), "--net", "--uts", "--pid", "--ipc", "--mount", "env", "-C", home}
	cmd := exec.Command("nsenter", append(enter, args...)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "SLURM_CONF=" + slurmConfig}
	return cmd
}

// run runs a command that must succeed, and returns its standard output.
func (m *machine) run(args ...string) string {
	m.t.Helper()
	return m.start(args...).succeed()
}

// ip runs ip(8) in the machine's network alone, where it can name other machines by their pid.
func (m *machine) ip(command string, args ...string) {
	m.t.Helper()
	words := slices.Concat([]string{"--target", m.pid(), "--net", "ip"}, strings.Fields(command), args)
	if out, err := exec.Command("nsenter", words...).CombinedOutput(); err != nil {
		m.t.Fatalf("%s: %q: %v\n%s", m.name, words, err, out)
	}
}

// bytesSent reads the counter of a network interface.
func (m *machine) bytesSent(iface string) int {
	m.t.Helper()
	table, err := os.ReadFile(filepath.Join("/proc", m.pid(), "net/dev"))
	must(m.t, err)
	match := regexp.MustCompile(`(?m)^ *` + iface + `:(?: *\d+){8} +(\d+)`).FindSubmatch(table)
	if match == nil {
		m.t.Fatalf("%s has no %s:\n%s", m.name, iface, table)
	}
	sent, err := strconv.Atoi(string(match[1]))
	must(m.t, err)
	return sent
}

// A process has the pid that its machine knows it by.
type process struct{ pid, name string }

var (
	statLine = regexp.MustCompile(`^(\d+) \((.*)\) (\S)`)
	daemons  = []string{"sshd", "sshd-session", "munged", "slurmctld", "slurmscriptd", "slurmd", "slurmstepd"}
)

// jobProcesses lists the live processes that are not the bed's own.
func (m *machine) jobProcesses() (found []process) {
	m.t.Helper()
	paths, err := filepath.Glob(m.path("/proc/[0-9]*/stat"))
	must(m.t, err)
	for _, path := range paths {
		stat, _ := os.ReadFile(path) // the process may have ended since
		match := statLine.FindStringSubmatch(string(stat))
		if match != nil && match[1] != "1" && match[3] != "Z" && !slices.Contains(daemons, match[2]) {
			found = append(found, process{match[1], match[2]})
		}
	}
	return found
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
