package clustertest

import (
	"testing"
	"time"
)

// bulk is less than a host sends in [allgather], and far more than an idle interface does.
const bulk = 1 << 20

// oneOfEachStart has a launcher for each way that ranks learn addresses: from osubench, by PMI, and through a file.
var oneOfEachStart = []launcher{own, mpich, openMPI}

func TestDockerBridgeIsIgnored(t *testing.T) {
	under(t, oneOfEachStart, func(_ *testing.T, b *bed, l launcher) {
		for _, host := range b.hosts() {
			host.ip("link add docker0 type bridge")
			host.raise("docker0", "172.17.0.1/16")
		}
		b.checkAllgather(l.benchmark(allgather)...)
	})
}

func TestUnreachableNetworkIsPassedOver(t *testing.T) {
	t.Parallel()
	for _, l := range []launcher{own, mpich, srun} {
		t.Run(l.name, func(t *testing.T) {
			t.Parallel()
			b := newBedOf(t, 2, ethernet, fabric)
			b.cut(b.n2, fabric)
			l.prepare(b)
			b.checkAllgather(l.benchmark(allgather)...)
		})
	}
}

func TestIfaceChoosesTheNetwork(t *testing.T) {
	under(t, []launcher{own, mpich, srun}, func(t *testing.T, b *bed, l launcher) {
		b.connect(fabric)
		for chosen, other := range map[string]string{fabric.iface: ethernet.iface, ethernet.iface: fabric.iface} {
			chosenBefore, otherBefore := b.n2.bytesSent(chosen), b.n2.bytesSent(other)
			b.checkAllgather(l.benchmark(allgather, "--iface", chosen)...)
			onChosen, onOther := b.n2.bytesSent(chosen)-chosenBefore, b.n2.bytesSent(other)-otherBefore
			if onChosen < bulk || onOther >= bulk {
				t.Errorf("--iface %s: n2 sent %d bytes on it and %d on %s", chosen, onChosen, onOther, other)
			}
		}
	})
}

func TestWrongIfaceSaysWhatExists(t *testing.T) {
	under(t, oneOfEachStart, func(_ *testing.T, b *bed, l launcher) {
		b.connect(fabric)
		deadline := time.Now().Add(faultTime)
		b.head.start(l.benchmark(allgather, "--iface", "ib7")...).failBy(deadline, "ib7", ethernet.iface, fabric.iface)
		b.checkNothingRunsBy(deadline)
	})
}

func TestIPv6Only(t *testing.T) {
	b := newBedOf(t, 2, ethernetIPv6)
	own.prepare(b)
	b.checkAllgather(own.benchmark(allgather)...)

	literals := "[" + ethernetIPv6.address(1) + "]:2,[" + ethernetIPv6.address(2) + "]:2"
	if got := b.head.run(osubench, "run", "-hosts", literals, "--ssh", ssh, ring); got != ringOfFour {
		t.Errorf("-hosts %s: got %q, want %q", literals, got, ringOfFour)
	}
}
