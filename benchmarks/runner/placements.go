package runner

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"

	"example.com/osubench/benchmarks"
	"example.com/osubench/benchmarks/result"
	"example.com/osubench/runtime/checkpoint"
	"example.com/osubench/runtime/launch"
	"example.com/osubench/runtime/launch/hostfile"
	"example.com/osubench/runtime/mpi"
)

// spreads are the numbers of nodes that a placement experiment tries.
var spreads = []int{1, 2, 4}

// An experiment runs one benchmark as several variants.
type experiment struct {
	*Runner
	benchmark *benchmarks.Benchmark
	config    *benchmarks.Config
	hosts     []hostfile.Host // nil to emulate nodes
	folder    string          // for checkpoints
	status    *progress
}

// Placements runs b on one node and spread over more: without checkpointing, with
// it, and with it and shared memory off. It emulates the nodes if there are no hosts.
func (r *Runner) Placements(b *benchmarks.Benchmark, c *benchmarks.Config, hosts []hostfile.Host) error {
	c.Record = r.records()
	if IsWorker() {
		return r.work(b, c)
	}
	if err := cmp.Or(checkNotARank(), b.Check(c, r.Request.Ranks)); err != nil {
		return err
	}
	// The working folder is the one that hosts are most likely to share.
	folder, err := os.MkdirTemp(map[bool]string{true: "."}[hosts != nil], "osubench-placements-")
	if err != nil {
		return fmt.Errorf("make a folder for checkpoints: %w", err)
	}
	defer func() { _ = os.RemoveAll(folder) }()
	e := &experiment{Runner: r, benchmark: b, config: c, hosts: hosts, folder: folder}

	var placements [][]result.Variant
	for _, nodes := range spreads {
		if nodes <= r.Request.Ranks && (hosts == nil || nodes <= len(hosts)) {
			placements = append(placements, e.variants(nodes))
		}
	}
	e.status = newProgress(r.Stderr, "placements", r.Launches*len(slices.Concat(placements...)))
	for round := 0; round < r.Launches && err == nil; round++ {
		for _, variants := range placements {
			if err = e.launchEach(variants, round); err != nil {
				break
			}
		}
	}
	e.status.stop()
	r.experimenting = true
	return errors.Join(err, e.print(), r.save(nil))
}

func (e *experiment) variants(nodes int) []result.Variant {
	plain := result.Variant{Nodes: nodes, Emulated: e.hosts == nil && nodes > 1}
	armed, oldWay := plain, plain
	armed.Checkpointing, oldWay.Checkpointing, oldWay.SharedMemoryOff = true, true, true
	return []result.Variant{plain, armed, oldWay}
}

// launchEach runs the variants of one placement, starting with another in each round.
func (e *experiment) launchEach(variants []result.Variant, round int) error {
	ranks, nodes := e.Request.Ranks, variants[0].Nodes
	if e.hosts != nil {
		e.Sites = nil
		for i, host := range e.hosts[:nodes] {
			site := launch.Site{Name: host.Name, User: host.User}
			for rank := i * ranks / nodes; rank < (i+1)*ranks/nodes; rank++ {
				site.Ranks = append(site.Ranks, rank)
			}
			e.Sites = append(e.Sites, site)
		}
	}
	cluster, err := e.connect("", e.benchmark.Memory(e.config, ranks))
	if err != nil {
		return err
	}
	defer cluster.Close()
	for i := range variants {
		if err := e.launch(cluster, variants[(i+round)%len(variants)]); err != nil {
			return err
		}
	}
	return nil
}

func (e *experiment) launch(cluster *launch.Cluster, v result.Variant) error {
	emulated, shm, folder := "", "on", ""
	if v.Emulated {
		emulated = strconv.Itoa(v.Nodes)
	}
	if v.SharedMemoryOff {
		shm = "off"
	}
	if v.Checkpointing {
		folder = fmt.Sprintf("%s/%d", e.folder, len(e.run.Launches))
	}
	record := &result.Launch{Variant: &v}
	job := e.complete(launch.Job{
		Command: redact(os.Args, e.Env),
		Env: append(e.workerEnv(),
			mpi.EnvEmulateNodes+"="+emulated, mpi.EnvShm+"="+shm,
			checkpoint.EnvFolder+"="+folder, checkpoint.EnvRestart+"=0",
		),
		Stdout: &updateReader{take: func(u benchmarks.Update) error {
			if e.apply(u, record); u.Point != nil && u.Point.Validation == result.Fail {
				return errInvalid
			}
			return nil
		}},
	})
	e.status.nextLaunch()
	reports, err := launchOnce(cluster, &job, record)
	if len(reports) > 0 {
		e.run.Launches = append(e.run.Launches, *record)
	}
	return err
}
