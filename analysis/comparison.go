package analysis

// A Comparison is two sets of results side by side.
type Comparison struct{}
