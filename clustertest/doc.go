// Package clustertest tests the built binaries on several hosts, against the
// real Slurm, OpenSSH, MPICH and Open MPI.
//
// Each test has a bed of its own: a head and hosts n1, n2 and so on, made of Linux
// namespaces and joined by a bridge that leads nowhere else. That takes root and
// the programs that .ci/run installs. A test skips if it lacks one, or fails if
// OSUBENCH_REQUIRE_CLUSTER is 1.
package clustertest
