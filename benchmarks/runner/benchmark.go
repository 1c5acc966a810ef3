package runner

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"os"

	"example.com/osubench/benchmarks"
	"example.com/osubench/benchmarks/result"
	"example.com/osubench/runtime/launch"
	"example.com/osubench/runtime/mpi"
	"example.com/osubench/runtime/topo"
)

// A benchmark's ranks are this program again, with the same arguments. Rank 0
// writes its results as lines of JSON, and the launcher prints and keeps them.
const envWorker = "OSUBENCH_WORKER"

// IsWorker reports whether this process is a rank of a benchmark that osubench launched.
func IsWorker() bool { return mpi.Launched() && os.Getenv(envWorker) != "" }

// ErrReported ends a process whose failure has already been told.
var ErrReported = errors.New("the failure has been reported")

var errInvalid = errors.New("the data that was received is wrong")

// Benchmark runs b as a job, or as one rank of it if a launcher started this process.
func (r *Runner) Benchmark(b *benchmarks.Benchmark, c *benchmarks.Config) error {
	c.Record = r.records()
	switch {
	case IsWorker():
		return r.work(b, c)
	case mpi.Launched():
		return r.join(b, c)
	}
	ranks := r.Request.Ranks
	if err := cmp.Or(mpi.CheckAlone(), b.Check(c, ranks)); err != nil {
		return err
	}
	cluster, err := r.connect("", b.Memory(c, ranks))
	if err != nil {
		return err
	}
	defer cluster.Close()
	table, status := b.NewTable(r.Stdout, c, ranks, r.note), newProgress(r.Stderr, b.Name, r.Launches)
	// The name in argument 0 may be what chose the benchmark. Other users can read a command line.
	job := launch.Job{Command: redact(os.Args, r.Env), Env: r.workerEnv()}
	err = r.repeat(cluster, job, func(job *launch.Job, record *result.Launch) {
		status.nextLaunch()
		job.Stdout = &updateReader{take: func(u benchmarks.Update) error {
			r.apply(u, record)
			return status.around(u, func() error {
				if r.Launches > 1 {
					return nil
				}
				return table.Print(u)
			})
		}}
	})
	status.stop()
	if r.Launches > 1 && len(r.run.Launches) > 0 {
		for _, u := range benchmarks.Medians(r.run.Launches) {
			err = cmp.Or(err, table.Print(u))
		}
	}
	if err == nil && table.Failed() {
		return errInvalid
	}
	return err
}

func (r *Runner) work(b *benchmarks.Benchmark, c *benchmarks.Config) error {
	encoder := json.NewEncoder(r.Stdout)
	err := b.Run(c, nil, func(int) func(benchmarks.Update) error {
		return func(u benchmarks.Update) error { return encoder.Encode(u) }
	})
	if err != nil {
		return ErrReported // to the launcher, by mpi.Run
	}
	return nil
}

// join is for ranks that another launcher started. It has chosen their number and binding.
func (r *Runner) join(b *benchmarks.Benchmark, c *benchmarks.Config) error {
	if r.Launches > 1 || r.TraceFile != "" || r.ShowBinding {
		return errors.New("--launches, --trace and --show-binding need osubench to start the job; run it without a launcher")
	}
	var table *benchmarks.Table
	record := &result.Launch{}
	r.joined = true
	err := b.Run(c, r.survey(), func(ranks int) func(benchmarks.Update) error {
		table = b.NewTable(r.Stdout, c, ranks, r.note)
		errFile := checkWritable(r.ResultFile) // only rank 0's host need have the folder
		return func(u benchmarks.Update) error {
			if errFile != nil {
				return errFile
			}
			r.apply(u, record)
			return table.Print(u)
		}
	})
	if err != nil || table == nil {
		return err
	}
	r.run.Launches = []result.Launch{*record}
	err = r.save(nil)
	if err == nil && table.Failed() {
		return errInvalid
	}
	return err
}

// survey starts to watch this rank's host, if there is a result file to describe it in.
func (r *Runner) survey() benchmarks.Survey {
	if r.ResultFile == "" {
		return nil
	}
	cpus, _ := topo.Affinity()
	finish := launch.WatchState(cpus)
	return func() (result.Host, result.HostState) {
		return hostRecord(launch.ThisMachine()), stateRecord(finish())
	}
}

func (r *Runner) apply(u benchmarks.Update, record *result.Launch) {
	u.Apply(record)
	if u.Layout != nil {
		r.layout = *u.Layout
	}
	r.run.Hosts = append(r.run.Hosts, u.Hosts...)
}

// An updateReader is the standard output of a benchmark's ranks.
type updateReader struct {
	pending []byte
	take    func(benchmarks.Update) error
}

func (u *updateReader) Write(text []byte) (int, error) {
	for line := range bytes.Lines(text) {
		if u.pending = append(u.pending, line...); !bytes.HasSuffix(line, []byte("\n")) {
			break
		}
		var update benchmarks.Update
		if err := json.Unmarshal(u.pending, &update); err != nil {
			return 0, err
		}
		u.pending = u.pending[:0]
		if err := u.take(update); err != nil {
			return 0, err
		}
	}
	return len(text), nil
}
