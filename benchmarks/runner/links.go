package runner

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"time"

	"example.com/osubench/benchmarks/result"
	"example.com/osubench/runtime/launch"
	"example.com/osubench/runtime/mpi"
)

// A LinkSurvey measures the network between a job's nodes.
type LinkSurvey struct {
	// Check refuses a job of too few or too many nodes.
	Check func(nodes int) error
	// Measure is collective. It returns the links in rank 0, and nil in the others.
	Measure func(world *mpi.Comm) (*result.Links, error)
}

// Links runs a survey as a job, whose ranks are this program with the given arguments, or as one
// rank of it if a launcher started this process. It returns nil in all but the process that is to report.
func (r *Runner) Links(survey LinkSurvey, rankArgs ...string) (run *result.Run, err error) {
	switch {
	case IsWorker():
		if run, err = r.surveyAsRank(survey); run == nil || err != nil {
			return nil, err
		}
		return nil, result.Encode(r.Stdout, run)
	case mpi.Launched():
		run, err = r.surveyAsRank(survey)
	default:
		run, err = r.launchSurvey(rankArgs)
	}
	if run == nil || err != nil {
		return nil, err
	}
	return run, writeFile(r.ResultFile, func(w io.Writer) error { return result.Encode(w, run) })
}

func (r *Runner) surveyAsRank(survey LinkSurvey) (run *result.Run, err error) {
	// A refusal ends the job in good order. An abort would have the launcher repeat it, and choose the exit status.
	var refusal error
	isWorker := IsWorker() // which cannot tell once the job has been joined
	err = mpi.Run(func(world *mpi.Comm) error {
		nodes, hosts := world.Layout()
		if world.Rank() == 0 { // only its host need have the folder
			refusal = cmp.Or(survey.Check(nodes), checkWritable(r.ResultFile))
		}
		refused := []bool{refusal != nil}
		if err := mpi.Bcast(world, refused, 0); err != nil || refused[0] {
			return err
		}
		start := time.Now()
		links, err := survey.Measure(world)
		if links != nil {
			run = &result.Run{
				Source:    result.Source{Tool: "diagnose", Version: result.BuildVersion(), Env: source(nil).Env},
				Placement: result.Placement{Hosts: hosts, Nodes: nodes, Emulated: nodes > hosts},
				Launches:  []result.Launch{{Start: start, Links: links}},
			}
		}
		return err
	})
	if err != nil && isWorker {
		return nil, ErrReported // to the launcher, by mpi.Run
	}
	return run, cmp.Or(err, refusal)
}

func (r *Runner) launchSurvey(rankArgs []string) (*result.Run, error) {
	if err := mpi.CheckAlone(); err != nil {
		return nil, err
	}
	cluster, err := r.reach("", 0)
	if err != nil {
		return nil, err
	}
	defer cluster.Close()
	var output bytes.Buffer
	job := r.complete(launch.Job{Command: append([]string{os.Args[0]}, rankArgs...), Env: r.workerEnv(), Stdout: &output})
	if _, err := cluster.Run(&job); err != nil {
		return nil, err
	}
	var run result.Run
	if err := json.Unmarshal(output.Bytes(), &run); err != nil {
		return nil, fmt.Errorf("read what the ranks measured: %w", err)
	}
	return &run, nil
}
