package mpi_test

import (
	"strings"
	"testing"

	"example.com/osubench/runtime/mpi"
	"example.com/osubench/runtime/mpitest"
)

func TestAPanicInAnOpEndsTheJob(t *testing.T) {
	output, err := mpitest.Launch(t, 2, func(_ *testing.T, world *mpi.Comm) {
		defer func() { _ = recover() }()
		data := []int{1}
		_ = mpi.Allreduce(world, data, data, mpi.NewOp(func(_, _, _ []int) { panic("out of cheese") }))
	})
	if err == nil || !strings.Contains(output, "did not return: out of cheese") || !strings.Contains(output, "op_test.go") {
		t.Errorf("got %v:\n%s", err, output)
	}
}
