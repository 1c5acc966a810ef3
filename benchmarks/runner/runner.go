// Package runner launches a benchmark or a user's program, as often as asked,
// and records the launches in a result file.
package runner

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"example.com/osubench/benchmarks"
	"example.com/osubench/benchmarks/result"
	"example.com/osubench/runtime/checkpoint"
	"example.com/osubench/runtime/launch"
	"example.com/osubench/runtime/mpi"
	"example.com/osubench/runtime/timeline"
	"example.com/osubench/runtime/topo"
)

// A Runner holds what the launch flags say.
type Runner struct {
	// Request has the ranks of the whole job, and the binding of each host's.
	Request topo.Request
	// Sites are from [launch.Deal], and reached through Starter. Without any, the job runs here.
	Sites   []launch.Site
	Starter launch.Starter
	// Env adds K=V settings to the ranks' environment.
	Env         []string
	Launches    int
	ShowBinding bool
	// ResultFile and TraceFile are paths, or empty. The trace is of the last launch.
	ResultFile, TraceFile string
	Stdout, Stderr        *os.File

	signals <-chan os.Signal
	// joined means that another launcher has started this process as a rank.
	joined bool
	// experimenting means that the launches differ in their placement.
	experimenting bool
	layout        benchmarks.Layout
	// program is the user's command, and empty for a benchmark.
	program []string
	run     result.Run
}

// Program runs a command as a job.
func (r *Runner) Program(command []string) error {
	if err := checkNotARank(); err != nil {
		return err
	}
	cluster, err := r.connect(command[0], 0)
	if err != nil {
		return err
	}
	defer cluster.Close()
	r.program = command
	job := launch.Job{Command: command, Stdin: os.Stdin, Stdout: r.Stdout}
	if r.records() {
		job.Reporting = launch.Counters
	}
	return r.repeat(cluster, job, func(*launch.Job, *result.Launch) {})
}

// checkNotARank keeps each of another launcher's copies of this process from starting a job of its own.
func checkNotARank() error {
	alone := cmp.Or(os.Getenv("OMPI_COMM_WORLD_SIZE"), os.Getenv("PMI_SIZE")) == "1"
	if mpi.Launched() && !alone || mpi.CheckAlone() != nil {
		return errors.New("another launcher started several copies of osubench run, and each would start a job; " +
			"type either osubench run -np N PROGRAM, or that launcher and PROGRAM without osubench run")
	}
	return nil
}

// savingTime is how long ranks get to save a checkpoint after SIGTERM, if nothing kills them sooner.
const savingTime = 10 * time.Minute

// complete adds to a job what the launch flags say.
func (r *Runner) complete(job launch.Job) launch.Job {
	job.Env, job.Stderr, job.Signals = slices.Concat(inheritedSettings(), r.Env, job.Env), r.Stderr, r.signals
	if source(r.Env).Env[checkpoint.EnvFolder] != "" {
		job.TermGrace = savingTime
	}
	return job
}

// repeat launches a job until it has run often enough or fails, and saves what there is.
func (r *Runner) repeat(cluster *launch.Cluster, job launch.Job, prepare func(*launch.Job, *result.Launch)) (err error) {
	job = r.complete(job)
	env, folder := job.Env, source(r.Env).Env[checkpoint.EnvFolder]
	if r.TraceFile != "" || os.Getenv(result.EnvProfile) != "" {
		job.Reporting = launch.Trace
	}
	if r.ShowBinding {
		job.OnStart = func(h *launch.Host, processes []launch.Process) {
			if len(cluster.Hosts) > 1 { // diagnose takes this line, as plan's, for the start of a host's rows
				_, _ = fmt.Fprintln(r.Stdout, "#", h.Topology, "on", h.Name)
			}
			for _, p := range processes {
				_, _ = fmt.Fprintln(r.Stdout, topo.FormatBinding(p.Rank, p.CPUs))
			}
		}
	}
	var reports []timeline.Report
	for i := 0; i < r.Launches && err == nil; i++ {
		record := &result.Launch{}
		if prepare(&job, record); folder != "" && r.Launches > 1 { // one launch must not meet another's checkpoints
			job.Env = append(slices.Clip(env), fmt.Sprintf("%s=%s/launch-%d", checkpoint.EnvFolder, folder, i+1))
		}
		if reports, err = launchOnce(cluster, &job, record); len(reports) == 0 {
			break
		}
		r.run.Launches, job.OnStart = append(r.run.Launches, *record), nil
	}
	return errors.Join(err, r.save(reports))
}

func launchOnce(cluster *launch.Cluster, job *launch.Job, record *result.Launch) ([]timeline.Report, error) {
	record.Start = time.Now()
	outcome, err := cluster.Run(job)
	record.WallSeconds = time.Since(record.Start).Seconds()
	for _, state := range outcome.States {
		record.States = append(record.States, stateRecord(state))
	}
	if err != nil {
		record.Failure = err.Error()
	}
	if record.Ranks == nil {
		for _, report := range outcome.Reports {
			record.Ranks = append(record.Ranks, result.NewRank(report))
		}
	}
	return outcome.Reports, err
}

// records reports whether a result file will be written. Another launcher may not pass
// [result.EnvFolder] to all its ranks, and they must agree, so there it is ignored.
func (r *Runner) records() bool {
	return r.ResultFile != "" || os.Getenv(result.EnvFolder) != "" && (IsWorker() || !mpi.Launched())
}

// collectedFile returns a new name in [result.EnvFolder], or "". Names sort by time.
func (r *Runner) collectedFile() string {
	folder := os.Getenv(result.EnvFolder)
	if folder == "" || r.joined {
		return ""
	}
	return filepath.Join(folder, fmt.Sprintf("%s-%d.json", time.Now().UTC().Format("20060102T150405.000000"), os.Getpid()))
}

// workerEnv is what a benchmark's ranks need besides the command line.
func (r *Runner) workerEnv() []string {
	return []string{envWorker + "=1", result.EnvFolder + "=" + os.Getenv(result.EnvFolder)}
}

func (r *Runner) save(last []timeline.Report) error {
	if len(r.run.Launches) == 0 {
		return nil
	}
	if r.layout.Ranks == 0 {
		r.layout = layoutOf(r.run.Launches[0].Ranks)
	}
	encode := func(w io.Writer) error {
		r.run.Source, r.run.Placement = source(r.Env), r.placement()
		r.run.Source.Program = redact(r.program, r.Env)
		return result.Encode(w, &r.run)
	}
	return errors.Join(writeFile(r.ResultFile, encode), writeFile(r.collectedFile(), encode),
		writeFile(r.TraceFile, func(w io.Writer) error { return timeline.WriteTrace(w, last) }))
}
