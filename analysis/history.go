package analysis

// A History is a series of results, and where it changed.
type History struct{}
