package observe

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"
)

// launchers start ranks and are never one, whatever their environment says. The kernel cuts names to 15 bytes.
var launchers = strings.Fields(`mpirun mpiexec mpiexec.hydra mpirun.openmpi mpiexec.openmpi mpirun.mpich mpiexec.mpich
	hydra_pmi_proxy hydra_bstrap_pr pmi_proxy orterun orted prterun prte prted mpirun_rsh mpispawn srun slurmstepd palsd`)

// rankParents start nothing but ranks, so they give away those whose environment is hidden.
var rankParents = strings.Fields("hydra_pmi_proxy pmi_proxy orted prterun prted mpirun orterun mpispawn slurmstepd")

// everyProcess, as the top of a search, covers the host.
const everyProcess = 0

// hiddenRank stands for the rank variable of a process whose environment is hidden.
const hiddenRank = "hidden"

// execTime bounds how long after its fork a process may still show its parent's environment.
const execTime = 2 * time.Second

type process struct {
	procfs.Proc
	name   string
	parent *process
	found  time.Time
	// descends from the top of the search.
	descends bool
	// inScope processes do so too, or were started by Slurm for one that does. No other's environment is read, except under Slurm.
	inScope bool
	env     environment
	id      identity
}

// A finder keeps track of the processes below one.
type finder struct {
	host      *Host
	top       int
	processes map[int]*process
}

func newFinder(host *Host, top int) *finder {
	return &finder{host: host, top: top, processes: map[int]*process{}}
}

// scan returns the processes that have a rank's identity, in the order of their ids.
func (f *finder) scan() []*process {
	all, _ := f.host.proc.AllProcs()
	alive := make(map[int]bool, len(all))
	for _, proc := range all {
		alive[proc.PID] = true
		f.learn(proc.PID)
	}
	maps.DeleteFunc(f.processes, func(pid int, _ *process) bool { return !alive[pid] })
	var ranks []*process
	ports := f.srunPorts()
	for _, pid := range slices.Sorted(maps.Keys(f.processes)) {
		p := f.processes[pid]
		// The tasks of srun descend from Slurm's daemon, and name the port that srun listens on.
		if !p.inScope && len(ports) > 0 && p.below("slurmstepd") {
			f.identify(p)
			p.inScope = ports[p.env["SLURM_SRUN_COMM_PORT"]]
		}
		if p.inScope {
			if f.identify(p); p.id.variable != "" && p.parent != nil {
				ranks = append(ranks, p)
			}
		}
	}
	return ranks
}

// learn returns the record of a process, making it and its ancestors' at first sight.
func (f *finder) learn(pid int) *process {
	if p := f.processes[pid]; p != nil || pid == 0 {
		return p
	}
	proc, err := f.host.proc.Proc(pid)
	if err != nil {
		return nil
	}
	stat, err := proc.Stat()
	if err != nil {
		return nil
	}
	p := &process{Proc: proc, name: stat.Comm, found: time.Now(), parent: f.learn(stat.PPID)}
	// An orphan has another parent, but stays in its session.
	p.descends = pid == f.top || stat.Session == f.top || p.parent != nil && p.parent.descends
	p.inScope = f.top == everyProcess || p.descends || p.parent != nil && p.parent.inScope
	f.processes[pid] = p
	return p
}

// identify reads the environment of p, unless that can no longer change what p is.
func (f *finder) identify(p *process) {
	inherited := p.id.variable == "" || p.id.variable == slurmRank
	if p.env != nil && (!inherited || time.Since(p.found) > execTime) {
		return
	}
	name, err := p.Comm()
	if err != nil {
		return
	}
	entries, err := p.Environ()
	if err != nil && !errors.Is(err, fs.ErrPermission) || err == nil && len(entries) == 0 && p.env != nil {
		return // it is ending, or in the middle of exec
	}
	p.name, p.env = name, parseEnvironment(entries)
	switch {
	case slices.Contains(launchers, p.name):
		p.id = identity{}
	case err == nil:
		p.id = p.env.identity()
	case p.parent == nil:
	case slices.Contains(rankParents, p.parent.name):
		p.id = identity{hiddenRank, p.PID}
	default:
		p.id = p.parent.id
	}
}

func (p *process) below(name string) bool {
	return p.parent != nil && (p.parent.name == name || p.parent.below(name))
}

// outermost returns the process that the launcher started for p's rank: p, or a wrapper of it.
func (p *process) outermost() *process {
	if p.parent.id == p.id && p.parent.parent != nil {
		return p.parent.outermost()
	}
	return p
}

// srunPorts returns the ports that the copies of srun in scope listen on.
func (f *finder) srunPorts() map[string]bool {
	var inodes []uint64
	for _, p := range f.processes {
		if p.inScope && p.name == "srun" {
			inodes = append(inodes, socketInodes(p.Proc)...)
		}
	}
	if len(inodes) == 0 {
		return nil
	}
	ports := map[string]bool{}
	connections, _ := f.host.connections()
	for _, c := range connections {
		if slices.Contains(inodes, c.inode) && c.remote.Port() == 0 {
			ports[strconv.Itoa(int(c.local.Port()))] = true
		}
	}
	return ports
}

// launcherOf returns the process that started pid if that is a rank, and else pid.
func (h *Host) launcherOf(pid int) int {
	f := newFinder(h, pid)
	p := f.learn(pid)
	var lineage []*process
	for q := p; q != nil; q = q.parent {
		lineage = append(lineage, q)
	}
	for _, q := range slices.Backward(lineage) {
		f.identify(q)
	}
	if p == nil || p.parent == nil || p.id.variable == "" {
		return pid
	}
	return cmp.Or(p.outermost().parent.PID, pid)
}
