package mpi_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"example.com/osubench/runtime/mpi"
)

// A trial is one call of a collective. Any rank can work out every rank's data, and so what it should get.
type trial struct {
	rank
	n, root                      int
	shared, inPlace, nonBlocking bool
	releases                     []func()
}

// terms are whole numbers, so that their sum is the same in any order.
func terms(n, from, to int) []float32 {
	random, values := rand.New(rand.NewPCG(uint64(from), uint64(to))), make([]float32, n)
	for i := range values {
		values[i] = float32(random.Uint32() >> 14)
	}
	return values
}

func sum(n, to, low, high int) []float32 {
	total := terms(n, low, to)
	for from := low + 1; from < high; from++ {
		for i, term := range terms(n, from, to) {
			total[i] += term
		}
	}
	return total
}

func (x *trial) hold(data []float32) []float32 {
	b, release := buffer(x.rank, x.shared, data)
	x.releases = append(x.releases, release)
	return b
}

// uneven gives each pair of ranks a length of its own, some of them zero.
func (x *trial) uneven(a, b int) int { return x.n * ((a + b) % 3) / 2 }

// each joins a block for every rank, and also lists them.
func (x *trial) each(block func(rank int) []float32) (whole []float32, parts [][]float32) {
	for rank := range x.size {
		parts = append(parts, block(rank))
	}
	whole = x.hold(slices.Concat(parts...))
	for rank, rest := 0, whole; rank < x.size; rank++ {
		parts[rank], rest = rest[:len(parts[rank])], rest[len(parts[rank]):]
	}
	return whole, parts
}

func (x *trial) blank(like [][]float32) ([]float32, [][]float32) {
	return x.each(func(rank int) []float32 { return make([]float32, len(like[rank])) })
}

// place returns a buffer that holds data: the given one if the call is in place, and otherwise a new one.
func (x *trial) place(within, data []float32) []float32 {
	if !x.inPlace {
		return x.hold(data)
	}
	copy(within, data)
	return within
}

func (x *trial) call(blocking func() error, start func() (mpi.Request, error)) {
	x.Helper()
	if x.nonBlocking {
		request := must(start())
		must(request.Wait())
	} else {
		x.ok(blocking())
	}
}

func (x *trial) expect(on bool, got, want []float32) {
	if x.Helper(); on {
		equal(x.rank, fmt.Sprintf("n %d, root %d, shared %v, in place %v, non-blocking %v", x.n, x.root, x.shared, x.inPlace, x.nonBlocking), got, want)
	}
}

func (x *trial) gather(length func(rank int) int) (want, dst []float32, parts [][]float32, src []float32) {
	want, wanted := x.each(func(rank int) []float32 { return terms(length(rank), rank, 0) })
	dst, parts = x.blank(wanted)
	return want, dst, parts, x.place(parts[x.id], wanted[x.id])
}

func (x *trial) scatter(from int, length func(rank int) int) (dst, src []float32, parts [][]float32) {
	src, parts = x.each(func(rank int) []float32 { return terms(length(rank), from, rank) })
	if x.inPlace && from == x.id {
		return parts[x.id], src, parts
	}
	return x.hold(make([]float32, length(x.id))), src, parts
}

func (x *trial) transpose(length func(rank int) int) (want, dst, src []float32, dstParts, srcParts [][]float32) {
	want, wanted := x.each(func(rank int) []float32 { return terms(length(rank), rank, x.id) })
	src, srcParts = x.each(func(rank int) []float32 { return terms(length(rank), x.id, rank) })
	if dst, dstParts = src, srcParts; !x.inPlace {
		dst, dstParts = x.blank(wanted)
	}
	return want, dst, src, dstParts, srcParts
}

func (x *trial) vector() (dst, src []float32) {
	dst = x.hold(make([]float32, x.n))
	return dst, x.place(dst, terms(x.n, x.id, 0))
}

func (x *trial) even(int) int       { return x.n }
func (x *trial) byRank(r int) int   { return x.uneven(r, 1) }
func (x *trial) withPeer(r int) int { return x.uneven(r, x.id) }

var collectives = map[string]func(x *trial, w *mpi.Comm){
	"Bcast": func(x *trial, w *mpi.Comm) {
		buf := x.hold(terms(x.n, x.id, 0))
		x.call(func() error { return mpi.Bcast(w, buf, x.root) }, func() (mpi.Request, error) { return mpi.Ibcast(w, buf, x.root) })
		x.expect(true, buf, terms(x.n, x.root, 0))
	},
	"Gather": func(x *trial, w *mpi.Comm) {
		want, dst, _, src := x.gather(x.even)
		x.call(func() error { return mpi.Gather(w, dst, src, x.root) }, func() (mpi.Request, error) { return mpi.Igather(w, dst, src, x.root) })
		x.expect(x.id == x.root, dst, want)
	},
	"Gatherv": func(x *trial, w *mpi.Comm) {
		want, dst, parts, src := x.gather(x.byRank)
		x.call(func() error { return mpi.Gatherv(w, parts, src, x.root) }, func() (mpi.Request, error) { return mpi.Igatherv(w, parts, src, x.root) })
		x.expect(x.id == x.root, dst, want)
	},
	"Allgather": func(x *trial, w *mpi.Comm) {
		want, dst, _, src := x.gather(x.even)
		x.call(func() error { return mpi.Allgather(w, dst, src) }, func() (mpi.Request, error) { return mpi.Iallgather(w, dst, src) })
		x.expect(true, dst, want)
	},
	"Allgatherv": func(x *trial, w *mpi.Comm) {
		want, dst, parts, src := x.gather(x.byRank)
		x.call(func() error { return mpi.Allgatherv(w, parts, src) }, func() (mpi.Request, error) { return mpi.Iallgatherv(w, parts, src) })
		x.expect(true, dst, want)
	},
	"Scatter": func(x *trial, w *mpi.Comm) {
		dst, src, _ := x.scatter(x.id, x.even)
		x.call(func() error { return mpi.Scatter(w, dst, src, x.root) }, func() (mpi.Request, error) { return mpi.Iscatter(w, dst, src, x.root) })
		x.expect(true, dst, terms(x.n, x.root, x.id))
	},
	"Scatterv": func(x *trial, w *mpi.Comm) {
		dst, _, parts := x.scatter(x.id, x.byRank)
		x.call(func() error { return mpi.Scatterv(w, dst, parts, x.root) }, func() (mpi.Request, error) { return mpi.Iscatterv(w, dst, parts, x.root) })
		x.expect(true, dst, terms(x.byRank(x.id), x.root, x.id))
	},
	"Alltoall": func(x *trial, w *mpi.Comm) {
		want, dst, src, _, _ := x.transpose(x.even)
		x.call(func() error { return mpi.Alltoall(w, dst, src) }, func() (mpi.Request, error) { return mpi.Ialltoall(w, dst, src) })
		x.expect(true, dst, want)
	},
	"Alltoallv": func(x *trial, w *mpi.Comm) {
		want, whole, _, dst, src := x.transpose(x.withPeer)
		x.call(func() error { return mpi.Alltoallv(w, dst, src) }, func() (mpi.Request, error) { return mpi.Ialltoallv(w, dst, src) })
		x.expect(true, whole, want)
	},
	"Reduce": func(x *trial, w *mpi.Comm) {
		dst, src := x.vector()
		x.call(func() error { return mpi.Reduce(w, dst, src, mpi.Sum, x.root) },
			func() (mpi.Request, error) { return mpi.Ireduce(w, dst, src, mpi.Sum, x.root) })
		x.expect(x.id == x.root, dst, sum(x.n, 0, 0, x.size))
	},
	"Allreduce": func(x *trial, w *mpi.Comm) {
		dst, src := x.vector()
		x.call(func() error { return mpi.Allreduce(w, dst, src, mpi.Sum) }, func() (mpi.Request, error) { return mpi.Iallreduce(w, dst, src, mpi.Sum) })
		x.expect(true, dst, sum(x.n, 0, 0, x.size))
	},
	"ReduceScatter": func(x *trial, w *mpi.Comm) {
		dst, src, _ := x.scatter(x.id, x.even)
		if x.inPlace && x.id%2 == 1 {
			dst = src[:x.n]
		}
		x.call(func() error { return mpi.ReduceScatter(w, dst, src, mpi.Sum) },
			func() (mpi.Request, error) { return mpi.IreduceScatter(w, dst, src, mpi.Sum) })
		x.expect(true, dst, sum(x.n, x.id, 0, x.size))
	},
	"ReduceScatterv": func(x *trial, w *mpi.Comm) {
		dst, src, parts := x.scatter(x.id, x.byRank)
		if x.inPlace && x.id%2 == 0 {
			dst = src[:len(dst)]
		}
		x.call(func() error { return mpi.ReduceScatterv(w, dst, parts, mpi.Sum) },
			func() (mpi.Request, error) { return mpi.IreduceScatterv(w, dst, parts, mpi.Sum) })
		x.expect(true, dst, sum(x.byRank(x.id), x.id, 0, x.size))
	},
	"Scan": func(x *trial, w *mpi.Comm) {
		dst, src := x.vector()
		x.call(func() error { return mpi.Scan(w, dst, src, mpi.Sum) }, func() (mpi.Request, error) { return mpi.Iscan(w, dst, src, mpi.Sum) })
		x.expect(true, dst, sum(x.n, 0, 0, x.id+1))
	},
	"Exscan": func(x *trial, w *mpi.Comm) {
		dst, src := x.vector()
		want := slices.Clone(dst)
		x.call(func() error { return mpi.Exscan(w, dst, src, mpi.Sum) }, func() (mpi.Request, error) { return mpi.Iexscan(w, dst, src, mpi.Sum) })
		if x.id > 0 {
			want = sum(x.n, 0, 0, x.id)
		}
		x.expect(true, dst, want)
	},
}

func TestCollectivesAgainstAPlainReference(t *testing.T) {
	counts := []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 28}
	if testing.Short() {
		counts = []int{1, 2, 3, 4, 6, 9, 28}
	}
	for _, algorithm := range append(mpi.Algorithms(""), "") {
		for _, ranks := range counts {
			t.Run(fmt.Sprintf("%s-%d", algorithm, ranks), func(t *testing.T) {
				if t.Setenv(mpi.EnvAlgorithm, algorithm); algorithm == "leaders" && os.Getenv(mpi.EnvEmulateNodes) == "" {
					t.Setenv(mpi.EnvEmulateNodes, []string{"3", "0,1,1,0,2"}[ranks%2])
				}
				onRanks(t, ranks, func(r rank) {
					for _, name := range slices.Sorted(maps.Keys(collectives)) {
						if algorithm == "" || slices.Contains(mpi.Algorithms(name), algorithm) {
							checkCollective(r, name, algorithm)
						}
					}
				})
			})
		}
	}
}

// canBeForced reports whether an algorithm has what it needs of the placement.
func (r rank) canBeForced(algorithm string) bool {
	switch nodes, _ := r.world.Layout(); algorithm {
	case "flat", "sliced":
		return nodes == 1
	case "leaders":
		return 1 < nodes && nodes < r.size
	case "ring":
		return r.size > 1
	}
	return algorithm != ""
}

func checkCollective(r rank, name, algorithm string) {
	// These are elements of 4 bytes: around the inline limit, a lent buffer, and several pieces.
	lengths, variants := []int{0, 1, 9, 25, 1021, 4099, 16384, 70_003}, 6
	switch {
	case r.size > 9:
		lengths = []int{0, 3, 601, 16_411}
	case r.size > 4: // their pieces are shorter
		lengths = []int{0, 1, 9, 25, 1021, 8193, 33_001}
	}
	if r.size > 9 || testing.Short() {
		variants = 2
	}
	for i, n := range lengths {
		for variant := range variants {
			// Ranks may differ in their kind of buffer, and in whether they work in place or block.
			mixed := variant + i + r.id*(variant/4+2/variants)
			x := &trial{rank: r, n: n, root: (variant + i) % r.size, shared: mixed&1 != 0, inPlace: mixed&2 != 0, nonBlocking: mixed%3 == 0}
			collectives[name](x, r.world)
			for _, release := range x.releases {
				release()
			}
		}
	}
	if used := r.world.Counters().Algorithms; r.canBeForced(algorithm) && used[strings.ToLower(name)+"/"+algorithm] != int64(len(lengths)*variants) {
		r.Errorf("%s did not always use %s: %v", name, algorithm, used)
	}
}

func TestBarrierHoldsEveryRank(t *testing.T) {
	onRanks(t, 5, func(r rank) {
		for late := range r.size {
			if r.id != late {
				request := must(mpi.Ibarrier(r.world))
				_, done, err := request.Test()
				if r.ok(err); done {
					r.Fatalf("the barrier opened without rank %d", late)
				}
				r.ok(mpi.Send[byte](r.world, nil, late, 0))
				must(request.Wait())
				continue
			}
			for range r.size - 1 {
				must(mpi.Recv[byte](r.world, nil, mpi.AnySource, 0))
			}
			r.ok(mpi.Barrier(r.world))
		}
	})
}

func TestManyCallsUnderWayAtOnce(t *testing.T) {
	onRanks(t, 3, func(r rank) {
		other := must(r.world.Dup())
		var requests []mpi.Request
		var got [][]float32
		comms := []*mpi.Comm{r.world, other}
		if r.id == 1 { // calls on different communicators need not be in the same order
			slices.Reverse(comms)
		}
		for _, c := range comms {
			for i := range 50 {
				got = append(got, terms(i*i*20, r.id, 0))
				requests = append(requests, must(mpi.Ibcast(c, got[len(got)-1], i/20)))
			}
		}
		r.ok(mpi.WaitAll(requests, nil))
		for i := range got {
			equal(r, "broadcast", got[i], terms(len(got[i]), i%50/20, 0))
		}
	})
}

func TestAlltoallvWithBlocksInAnotherOrder(t *testing.T) {
	const size = 600 << 10 // so that a block is still leaving as another arrives
	onRanks(t, 3, func(r rank) {
		dst, src := make([][]byte, r.size), make([][]byte, r.size)
		for peer := range src {
			src[peer] = noise(size, r.id, peer)
			dst[(peer+1)%r.size] = src[peer]
		}
		r.ok(mpi.Alltoallv(r.world, dst, src))
		for peer := range dst {
			equal(r, "block", dst[peer], noise(size, peer, r.id))
		}
	})
}
