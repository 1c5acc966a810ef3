package analysis

// An Explanation is the experiments that were run on a job.
type Explanation struct{}
