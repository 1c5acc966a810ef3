package analysis

var slowLink = Detector{Name: "slow-link", Topic: Network, Applies: func(*Pass) bool { return false }}
