package mpi_test

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"example.com/osubench/runtime/mpi"
)

// A usage prepares one way to use the runtime at a size, and returns a function that does it n times.
type usage struct {
	name    string
	prepare func(w *mpi.Comm, size int) func(n int)
}

func times(step func()) func(int) {
	return func(n int) {
		for range n {
			step()
		}
	}
}

// pingPong pairs each even rank with the next.
func pingPong(c *mpi.Comm, out, in []byte, tag int, wild bool) func(int) {
	peer := c.Rank() ^ 1
	source, wanted := peer, tag
	if wild {
		source, wanted = mpi.AnySource, mpi.AnyTag
	}
	return times(func() {
		for turn := 0; turn < 2 && peer < c.Size(); turn++ {
			if turn == c.Rank()%2 {
				must(0, mpi.Send(c, out, peer, tag))
			} else {
				must(mpi.Recv(c, in, source, wanted))
			}
		}
	})
}

func blocksOf(buffer []byte, size int) [][]byte { return slices.Collect(slices.Chunk(buffer, size)) }

func wait(r mpi.Request, err error) { r = must(r, err); must(r.Wait()) }

func allreduceOf[T int32 | float64](element int, op mpi.Op) func(*mpi.Comm, int) func(int) {
	return func(w *mpi.Comm, size int) func(int) {
		dst, src := make([]T, size/element), make([]T, size/element)
		return times(func() { must(0, mpi.Allreduce(w, dst, src, op)) })
	}
}

// moving is a usage of a collective whose buffers have a block for each rank.
func moving(name string, step func(w *mpi.Comm, dst, src []byte, dsts, srcs [][]byte)) usage {
	return usage{name, func(w *mpi.Comm, size int) func(int) {
		dst, src := noise(size*w.Size()), noise(size*w.Size())
		dsts, srcs := blocksOf(dst, size), blocksOf(src, size)
		return times(func() { step(w, dst, src, dsts, srcs) })
	}}
}

// The first of each family is the plain usage, which the OSU benchmarks time.
var families = [][]usage{{
	{"pingpong", func(w *mpi.Comm, size int) func(int) { return pingPong(w, noise(size), noise(size), 0, false) }},
	{"odd-size", func(w *mpi.Comm, size int) func(int) { return pingPong(w, noise(size+3), noise(size+3), 0, false) }},
	{"unaligned", func(w *mpi.Comm, size int) func(int) {
		return pingPong(w, noise(size + 3)[3:], noise(size + 13)[13:], 0, false)
	}},
	{"wildcards", func(w *mpi.Comm, size int) func(int) { return pingPong(w, noise(size), noise(size), 0, true) }},
	{"split", func(w *mpi.Comm, size int) func(int) {
		return pingPong(must(w.Split(w.Rank()/2, 0)), noise(size), noise(size), 0, false)
	}},
	{"4-goroutines", func(w *mpi.Comm, size int) func(int) {
		var each [4]func(int)
		for tag := range each {
			each[tag] = pingPong(w, noise(size), noise(size), tag, false)
		}
		return func(n int) {
			var all sync.WaitGroup
			for _, run := range each {
				all.Go(func() { run(n / len(each)) })
			}
			all.Wait()
		}
	}},
}, {
	{"allreduce", allreduceOf[int32](4, mpi.Sum)},
	{"float64-sum", allreduceOf[float64](8, mpi.Sum)},
	{"float64-max", allreduceOf[float64](8, mpi.Max)},
	{"iallreduce", func(w *mpi.Comm, size int) func(int) {
		dst, src := make([]int32, size/4), make([]int32, size/4)
		return times(func() { wait(mpi.Iallreduce(w, dst, src, mpi.Sum)) })
	}},
}, {
	moving("allgather", func(w *mpi.Comm, dst, _ []byte, _, srcs [][]byte) { must(0, mpi.Allgather(w, dst, srcs[0])) }),
	moving("allgatherv", func(w *mpi.Comm, _, _ []byte, dsts, srcs [][]byte) { must(0, mpi.Allgatherv(w, dsts, srcs[0])) }),
	moving("iallgather", func(w *mpi.Comm, dst, _ []byte, _, srcs [][]byte) { wait(mpi.Iallgather(w, dst, srcs[0])) }),
}, {
	moving("alltoall", func(w *mpi.Comm, dst, src []byte, _, _ [][]byte) { must(0, mpi.Alltoall(w, dst, src)) }),
	moving("alltoallv", func(w *mpi.Comm, _, _ []byte, dsts, srcs [][]byte) { must(0, mpi.Alltoallv(w, dsts, srcs)) }),
	moving("ialltoall", func(w *mpi.Comm, dst, src []byte, _, _ [][]byte) { wait(mpi.Ialltoall(w, dst, src)) }),
}}

// BenchmarkWidth gives the time of each usage over that of the plain one, as the median of alternating batches.
func BenchmarkWidth(b *testing.B) {
	for _, job := range []struct{ ranks, size, calls int }{
		{2, 24, 2000}, {2, 3000, 1000}, {2, 300_000, 40}, {7, 24, 100}, {7, 50_000, 12}, {64, 24, 12},
	} {
		b.Run(fmt.Sprintf("%d-ranks-%d-bytes", job.ranks, job.size), func(b *testing.B) {
			benchmarkJob(b, job.ranks, func(w *mpi.Comm) {
				for _, family := range families {
					compareUsages(w, family, job.size, job.calls)
				}
			})
		})
	}
}

func compareUsages(w *mpi.Comm, family []usage, size, calls int) {
	const batches = 21
	runs, ratios := make([]func(int), len(family)), make([][batches]float64, len(family))
	for i, u := range family {
		runs[i] = u.prepare(w, size)
	}
	for batch := range batches {
		for i, run := range runs {
			must(0, mpi.Barrier(w))
			start := time.Now()
			run(calls)
			must(0, mpi.Barrier(w))
			if ratios[i][batch] = time.Since(start).Seconds() * 1e6 / float64(calls); i > 0 {
				ratios[i][batch] /= ratios[0][batch]
			}
		}
	}
	for i, u := range family {
		unit := "x-" + u.name
		if i == 0 {
			unit = "us-" + u.name
		}
		if slices.Sort(ratios[i][:]); w.Rank() == 0 {
			fmt.Println(ratios[i][batches/2], unit)
		}
	}
}
