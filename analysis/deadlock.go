package analysis

var deadlock = Detector{Name: "deadlock", Topic: Backpressure, Applies: func(*Pass) bool { return false }}
