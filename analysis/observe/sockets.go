package observe

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/prometheus/procfs"
	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"example.com/osubench/benchmarks/result"
)

// A connection is one end of a TCP connection, with what it has received and what it holds.
type connection struct {
	inode           uint64
	local, remote   netip.AddrPort
	bytes, segments int64
	unread, unsent  int64
	// stalled is how long it has had data to send and its peer no room.
	stalled time.Duration
}

// dumpConnections asks the kernel's socket diagnostics, since /proc counts no socket's traffic.
func dumpConnections() ([]connection, error) {
	var connections []connection
	for _, family := range []uint8{unix.AF_INET, unix.AF_INET6} {
		sockets, err := netlink.SocketDiagTCPInfo(family)
		if err != nil && !errors.Is(err, netlink.ErrDumpInterrupted) && family == unix.AF_INET {
			return nil, err
		}
		for _, s := range sockets {
			if id := s.InetDiagMsg.ID; s.TCPInfo != nil {
				connections = append(connections, connection{
					inode: uint64(s.InetDiagMsg.INode),
					local: endpoint(id.Source, id.SourcePort), remote: endpoint(id.Destination, id.DestinationPort),
					bytes: int64(s.TCPInfo.Bytes_received), segments: int64(s.TCPInfo.Data_segs_in),
					unread: int64(s.InetDiagMsg.RQueue), unsent: int64(s.TCPInfo.Notsent_bytes),
					stalled: time.Duration(s.TCPInfo.Rwnd_limited) * time.Microsecond,
				})
			}
		}
	}
	return connections, nil
}

func endpoint(ip net.IP, port uint16) netip.AddrPort {
	address, _ := netip.AddrFromSlice(ip)
	return netip.AddrPortFrom(address.Unmap(), port)
}

func socketInodes(proc procfs.Proc) []uint64 {
	targets, _ := proc.FileDescriptorTargets()
	var inodes []uint64
	for _, target := range targets {
		var inode uint64
		if _, err := fmt.Sscanf(target, "socket:[%d]", &inode); err == nil {
			inodes = append(inodes, inode)
		}
	}
	return inodes
}

// A flow is the data that one task received from another over one connection.
type flow struct {
	from, to   *task
	base, last connection
	backlog    backlogLog
}

// A socketLog follows the connections that have a task at both ends.
type socketLog struct {
	// owners has nil for a socket of no task.
	owners map[uint64]*task
	flows  map[uint64]*flow
	err    error
}

// sample leaves out what the connections carried so far if baseline is set.
func (l *socketLog) sample(h *Host, tasks []*task, baseline bool) {
	var connections []connection
	if connections, l.err = h.connections(); l.err != nil {
		return
	}
	endAt := map[[2]netip.AddrPort]*connection{}
	for i, c := range connections {
		endAt[[2]netip.AddrPort{c.local, c.remote}] = &connections[i]
	}
	listed := false
	for _, c := range connections {
		// A socket has no inode until it is accepted.
		peer := endAt[[2]netip.AddrPort{c.remote, c.local}]
		if peer == nil || peer.inode == 0 || c.inode == 0 {
			continue
		}
		for _, inode := range []uint64{c.inode, peer.inode} {
			if _, known := l.owners[inode]; !known {
				if l.owners[inode] = nil; !listed {
					l.listOwners(tasks)
					listed = true
				}
			}
		}
		from, to := l.owners[peer.inode], l.owners[c.inode]
		if from == nil || to == nil {
			continue
		}
		if l.flows[c.inode] == nil {
			if l.flows[c.inode] = (&flow{from: from, to: to}); baseline {
				l.flows[c.inode].base = c
			}
		}
		l.flows[c.inode].last = c
		l.flows[c.inode].backlog.sample(peer, &c, to)
	}
}

func (l *socketLog) listOwners(tasks []*task) {
	for _, t := range tasks {
		for _, inode := range socketInodes(t.Proc) {
			l.owners[inode] = t
		}
	}
}

// traffic sums the flows between the tasks that are the given ranks, heaviest pair first.
func (l *socketLog) traffic(ranks map[*task]int) []result.Traffic {
	pairs := map[[2]int]result.Traffic{}
	for _, f := range l.flows {
		a, fromRank := ranks[f.from]
		b, toRank := ranks[f.to]
		if pair := [2]int{min(a, b), max(a, b)}; fromRank && toRank && a != b {
			pairs[pair] = result.Traffic{
				Ranks:    pair,
				Bytes:    pairs[pair].Bytes + f.last.bytes - f.base.bytes,
				Segments: pairs[pair].Segments + f.last.segments - f.base.segments,
			}
		}
	}
	return slices.SortedFunc(maps.Values(pairs), func(a, b result.Traffic) int {
		return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), slices.Compare(a.Ranks[:], b.Ranks[:]))
	})
}
