package result

// Links are measurements between pairs of hosts.
type Links struct{}
