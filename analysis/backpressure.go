package analysis

var backpressure = Detector{Name: "backpressure", Topic: Backpressure, Applies: func(*Pass) bool { return false }}
