package clustertest

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"
)

// A network is a bridge on the head, with a link to each host.
type network struct {
	iface string
	// stem and a machine's number make its address.
	stem, prefixLength string
}

var (
	ethernet     = network{"eth0", "10.77.0.", "/24"}
	ethernetIPv6 = network{"eth0", "fd77::", "/64"}
	fabric       = network{"ib0", "10.78.0.", "/24"}
)

const headNumber = 254

func (n network) address(number int) string { return n.stem + strconv.Itoa(number) }
func (n network) bridge() string            { return "sw-" + n.iface }
func (n network) port(host *machine) string { return host.name + "-" + n.iface }

// A bed is a cluster. Jobs start on its head and run on its hosts.
type bed struct {
	t            *testing.T
	head, n1, n2 *machine
	// all has n1, n2 and any further hosts.
	all    []*machine
	folder string // what the machines see as shared
}

func newBed(t *testing.T) *bed {
	t.Helper()
	return newBedOf(t, 2, ethernet)
}

// newBedOf makes a bed of two hosts or more, whose names stand for addresses on the named network.
// The earlier networks come before it in each host's list of interfaces.
func newBedOf(t *testing.T, hosts int, named network, earlier ...network) *bed {
	t.Helper()
	if os.Geteuid() != 0 {
		unavailable(t, "the test bed needs root")
	}
	for _, program := range []string{"bash", "ip", "nsenter", "mount"} {
		need(t, program)
	}
	must(t, buildOnce())
	b := &bed{t: t, folder: t.TempDir()}
	must(t, os.Mkdir(b.path(home), 0o700))
	names := []string{"127.0.0.1 localhost", named.address(headNumber) + " head"}
	for i := 1; i <= hosts; i++ {
		names = append(names, fmt.Sprintf("%s n%d", named.address(i), i))
	}
	b.write(shared+"/hosts", names...)
	b.write(shared+"/passwd", "root:*:0:0::"+home+":/bin/sh", "sshd:*:100:65534::/run/sshd:/bin/false")
	b.write(shared + "/resolv.conf")
	for i := 1; i <= hosts; i++ {
		b.all = append(b.all, boot(t, fmt.Sprint("n", i), b.folder))
	}
	b.head, b.n1, b.n2 = boot(t, "head", b.folder), b.all[0], b.all[1]
	for _, n := range append(earlier, named) {
		b.connect(n)
	}
	return b
}

func (b *bed) hosts() []*machine { return b.all }

// path leads from the test process to a shared file.
func (b *bed) path(inside string) string { return b.folder + strings.TrimPrefix(inside, shared) }

func (b *bed) write(inside string, lines ...string) {
	b.t.Helper()
	must(b.t, os.WriteFile(b.path(inside), []byte(strings.Join(lines, "\n")+"\n"), 0o755))
}

func (b *bed) read(inside string) string {
	b.t.Helper()
	text, err := os.ReadFile(b.path(inside))
	must(b.t, err)
	return string(text)
}

func (b *bed) connect(n network) {
	b.t.Helper()
	// Without an address of its own, a bridge borrows a port's, and would change it when that port is cut.
	b.head.ip("link add " + n.bridge() + " address 02:00:00:00:00:fe type bridge")
	b.head.raise(n.bridge(), n.address(headNumber)+n.prefixLength)
	for i, host := range b.hosts() {
		b.head.ip(fmt.Sprintf("link add %s master %s up type veth peer name %s netns %s", n.port(host), n.bridge(), n.iface, host.pid()))
		host.raise(n.iface, n.address(i+1)+n.prefixLength)
	}
}

func (m *machine) raise(iface, address string) {
	m.t.Helper()
	args := []string{address, "dev", iface}
	if strings.Contains(address, ":") {
		args = append(args, "nodad") // usable at once
	}
	m.ip("address add", args...)
	m.ip("link set up dev", iface)
}

// cut drops all that a host sends or is sent on a network. Its link is left up, so only silence tells it.
func (b *bed) cut(host *machine, n network) {
	b.t.Helper()
	// A port that only left the bridge would still deliver to the head.
	void := boot(b.t, "void", b.folder)
	b.head.ip("link set dev", n.port(host), "netns", void.pid(), "up")
}

func (b *bed) checkNothingRunsBy(deadline time.Time) {
	b.t.Helper()
	for _, m := range append([]*machine{b.head}, b.all...) {
		if !eventually(deadline, func() bool { return len(m.jobProcesses()) == 0 }) {
			b.t.Errorf("left running on %s: %v", m.name, m.jobProcesses())
		}
	}
}
