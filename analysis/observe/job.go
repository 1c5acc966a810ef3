package observe

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"example.com/osubench/benchmarks/result"
	"example.com/osubench/runtime/topo"
)

// A launch is the ranks that one process started together.
type launch struct {
	launcher *process
	// ranks has, for each rank, the one of its processes that ran most: not its wrapper, nor its child.
	ranks map[int]*task
}

// launches groups the tasks. A launcher that starts a rank for the second time has begun another launch.
func (w *watcher) launches() []*launch {
	// Under Slurm a script that calls a launcher has a rank's identity too.
	scripts := map[*process]bool{}
	for _, t := range w.tasks {
		if t.id.variable == "" {
			continue
		}
		for p := t.outermost().parent; p.parent != nil; p = p.parent {
			if p.id.variable != "" {
				scripts[p.outermost()] = true
			}
		}
	}
	var launches []*launch
	latest, byOutermost := map[*process]*launch{}, map[*process]*launch{}
	for _, t := range w.tasks {
		if t.id.variable == "" || scripts[t.outermost()] {
			continue
		}
		top := t.outermost()
		l := byOutermost[top]
		if l == nil {
			if l = latest[top.parent]; l == nil || l.ranks[t.id.rank] != nil {
				l = &launch{launcher: top.parent, ranks: map[int]*task{}}
				launches = append(launches, l)
			}
			latest[top.parent], byOutermost[top] = l, l
		}
		if rival := l.ranks[t.id.rank]; rival == nil || t.busiest().last.run >= rival.busiest().last.run {
			l.ranks[t.id.rank] = t
		}
	}
	return launches
}

// runs returns a run for each launcher seen.
func (w *watcher) runs() []*result.Run {
	stealRate := w.host.stolen()
	for cpu, seconds := range stealRate {
		stealRate[cpu] = (seconds - w.stolen[cpu]) / time.Since(w.start).Seconds()
	}
	var runs []*result.Run
	byLauncher := map[*process]*result.Run{}
	for _, l := range w.launches() {
		var tasks []*task
		for _, number := range slices.Sorted(maps.Keys(l.ranks)) {
			tasks = append(tasks, l.ranks[number])
		}
		// Slurm keeps a sleeping process in every allocation, which only its environment tells from a rank.
		if tasks[0].id.variable == hiddenRank && !slices.ContainsFunc(tasks, func(t *task) bool { return t.busiest().ran() > 0 }) {
			continue
		}
		run := byLauncher[l.launcher]
		if run == nil {
			run = w.newRun(tasks)
			byLauncher[l.launcher], runs = run, append(runs, run)
		}
		run.Launches = append(run.Launches, w.describeLaunch(l.launcher, tasks, stealRate))
	}
	return runs
}

func (w *watcher) newRun(tasks []*task) *result.Run {
	var allowed topo.CPUSet
	for _, t := range tasks {
		allowed = allowed.Union(t.cgroup.CPUs)
	}
	first, host := tasks[0], w.host.describe(allowed)
	host.Quota = first.cgroup.Quota
	return &result.Run{
		Source: result.Source{Tool: first.env.tool(first.files), Env: first.env.settings()},
		Hosts:  []result.Host{host},
	}
}

func (w *watcher) describeLaunch(launcher *process, tasks []*task, stealRate map[int]float64) result.Launch {
	watch := &result.Watch{
		Host: w.host.name, Launcher: result.Process{PID: launcher.PID, Name: launcher.name},
		Foreign: tasks[0].id.variable == hiddenRank, SharedBytes: sharedBytes(tasks),
	}
	_, watch.WorldSize = tasks[0].env.firstNumber(sizeVariables)
	launch := result.Launch{Start: tasks[0].first, Watch: watch}
	numbers, userNamespaces := map[*task]int{}, map[string]bool{}
	var used topo.CPUSet
	for i, t := range tasks {
		if numbers[t] = t.id.rank; watch.Foreign {
			numbers[t] = i
		}
		rank, scheduling := t.summarize(numbers[t], w.host.name, stealRate)
		launch.Ranks, watch.Scheduling = append(launch.Ranks, rank), append(watch.Scheduling, scheduling)
		if growth := t.memory.greatest; growth.Steps > 0 {
			growth.Rank = rank.Rank
			watch.Growth = append(watch.Growth, growth)
		}
		launch.WallSeconds = max(launch.WallSeconds, t.last.Sub(launch.Start).Seconds())
		used, userNamespaces[t.userNamespace] = used.Union(rank.CPUs), true
	}
	delete(userNamespaces, "")
	watch.UserNamespaces = len(userNamespaces)
	watch.Throttling = w.throttling(tasks, numbers)
	watch.Traffic, watch.SocketsUnread = w.sockets.traffic(numbers), w.whySocketsUnread(tasks)
	watch.Backlogs = w.sockets.backlogs(numbers)
	watch.Neighbours = slices.DeleteFunc(w.census.neighbours(used), func(n result.Neighbour) bool {
		return slices.ContainsFunc(tasks, func(t *task) bool { return t.PID == n.PID })
	})
	return launch
}

func (w *watcher) whySocketsUnread(tasks []*task) string {
	own := w.host.namespace("self", "net")
	switch {
	case tasks[0].id.variable == hiddenRank:
		return "the ranks are another user's; run diagnose as that user or as root"
	case w.sockets.err != nil:
		return "the kernel's socket diagnostics (the tcp_diag module) failed: " + w.sockets.err.Error()
	case slices.ContainsFunc(tasks, func(t *task) bool { return cmp.Or(t.netNamespace, own) != own }):
		return "the ranks are in another network namespace; run diagnose inside their container"
	}
	return ""
}

func (w *watcher) throttling(tasks []*task, numbers map[*task]int) []result.Throttling {
	var all []result.Throttling
	for _, t := range tasks {
		file := t.cgroup.QuotaFile
		log := w.quotas[file]
		if log == nil {
			continue
		}
		i := slices.IndexFunc(all, func(t result.Throttling) bool { return t.File == file })
		if i < 0 {
			i, all = len(all), append(all, result.Throttling{
				File: file, Quota: t.cgroup.Quota, Periods: log.last[0] - log.base[0], Throttled: log.last[1] - log.base[1],
			})
		}
		all[i].Ranks = append(all[i].Ranks, numbers[t])
	}
	return all
}

func sharedBytes(tasks []*task) (total int64) {
	users := map[mappedFile]int{}
	for _, t := range tasks {
		for file, size := range t.shared {
			if users[file]++; users[file] == 2 {
				total += size
			}
		}
	}
	return total
}
