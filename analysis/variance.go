package analysis

var runVariance = Detector{Name: "run-variance", Topic: Network, Applies: func(*Pass) bool { return false }}
