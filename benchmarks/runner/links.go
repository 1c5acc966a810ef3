package runner

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"time"

	"example.com/osubench/benchmarks/result"
	"example.com/osubench/runtime/launch"
	"example.com/osubench/runtime/mpi"
)

// A LinkSurvey is collective. It returns the links in rank 0, and nil in the others.
type LinkSurvey func(world *mpi.Comm) (*result.Links, error)

// Links runs a survey as a job, whose ranks are this program with the given arguments, or as one
// rank of it if a launcher started this process. It returns nil in all but the process that is to report.
func (r *Runner) Links(survey LinkSurvey, rankArgs ...string) (run *result.Run, err error) {
	switch {
	case IsWorker():
		if run, err = r.surveyAsRank(survey); err != nil {
			return nil, ErrReported // to the launcher, by mpi.Run
		} else if run == nil {
			return nil, nil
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
	err = mpi.Run(func(world *mpi.Comm) error {
		if world.Rank() == 0 { // only its host need have the folder
			if err := checkWritable(r.ResultFile); err != nil {
				return err
			}
		}
		start := time.Now()
		links, err := survey(world)
		if links != nil {
			nodes, hosts := world.Layout()
			run = &result.Run{
				Source:    result.Source{Tool: "diagnose", Version: result.BuildVersion(), Env: source(nil).Env},
				Placement: result.Placement{Hosts: hosts, Nodes: nodes, Emulated: nodes > hosts},
				Launches:  []result.Launch{{Start: start, Links: links}},
			}
		}
		return err
	})
	return run, err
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
