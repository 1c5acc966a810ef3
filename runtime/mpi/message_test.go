package mpi_test

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"example.com/osubench/runtime/mpi"
)

// edgeSizes lie on both sides of each limit between protocols.
var edgeSizes = []int{
	0, 1, 31, 32, 33, 480, 481, 2016, 2017, 4064, 4065, 16<<10 - 1, 16 << 10, 32 << 10, 32<<10 + 1,
	128<<10 - 1, 128 << 10, 256 << 10, 256<<10 + 1, 1 << 20, 1<<20 + 13,
}

// exchangeAllSizes sends from rank 0 to rank 1, with the receive posted before and after the message arrives.
func exchangeAllSizes(r rank) {
	for _, size := range edgeSizes {
		for variant := range 16 {
			late, synchronous := variant&4 != 0, variant&8 != 0
			data := noise(size, size, variant)
			if r.id == 0 {
				out, release := buffer(r, variant&1 != 0, data)
				send := mpi.Isend[byte]
				if synchronous {
					send = mpi.Issend[byte]
				}
				if !late {
					r.ok(mpi.Barrier(r.world))
				}
				request := must(send(r.world, out, 1, variant))
				must(request.Wait())
				clear(out)
				release()
			} else {
				in, release := buffer(r, variant&2 != 0, make([]byte, size+5))
				if late {
					must(mpi.Probe[byte](r.world, 0, variant))
				}
				request := must(mpi.Irecv(r.world, in, 0, variant))
				if !late {
					r.ok(mpi.Barrier(r.world))
				}
				if got, want := must(request.Wait()), (mpi.Status{Tag: variant, Count: size, Bytes: size}); got != want {
					r.Fatalf("got %+v, want %+v", got, want)
				}
				equal(r, fmt.Sprintf("size %d, variant %d", size, variant), in, append(data, 0, 0, 0, 0, 0))
				release()
			}
		}
	}
}

func TestEverySizeByEveryMethod(t *testing.T) {
	for _, method := range []string{"auto", "staged", "cma"} {
		t.Run(method, func(t *testing.T) {
			t.Setenv(mpi.EnvCopy, method)
			onRanks(t, 2, func(r rank) {
				exchangeAllSizes(r)
				used, usable := r.world.Counters().Protocols["cma"] > 0, r.world.Report().SingleCopy == "cma" && r.world.Report().Transports["shm"] != ""
				if r.id == 0 && method != "auto" && used != (method == "cma" && usable) {
					r.Errorf("cma was used: %v", used)
				}
			})
		})
	}
}

// refuseAttach makes this process one that its peers may not read, as Yama or a container would.
func refuseAttach(r rank) {
	if os.Getuid() == 0 {
		const nobody = 65534
		if err := syscall.Setuid(nobody); err != nil {
			r.Skipf("root may attach to anything, and cannot become another user here: %v", err)
		}
	}
	r.ok(unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0))
}

func TestAttachRefusedMidJob(t *testing.T) {
	for _, refusers := range [][]int{{0}, {1}, {0, 1}} {
		t.Run(fmt.Sprint(refusers), func(t *testing.T) {
			t.Setenv(mpi.EnvCopy, "cma")
			onRanks(t, 2, func(r rank) {
				if slices.Contains(refusers, r.id) {
					refuseAttach(r)
				}
				r.ok(mpi.Barrier(r.world))
				exchangeAllSizes(r)
			})
		})
	}
}

func TestAttachRefusedFromTheStart(t *testing.T) {
	t.Setenv(mpi.EnvCopy, "cma")
	if mpi.Launched() {
		refuseAttach(rank{T: t})
	}
	onRanks(t, 2, func(r rank) {
		exchangeAllSizes(r)
		if report := r.world.Report(); report.SingleCopy == "cma" && report.Transports["shm"] != "" || report.Counters.Protocols["cma"] > 0 {
			r.Errorf("single copy is %q, and protocols are %v", report.SingleCopy, report.Counters.Protocols)
		}
	})
}

func TestOrderAndWildcards(t *testing.T) {
	onRanks(t, 4, func(r rank) {
		const count = 60
		size := func(i int) int { return 1 + i%3*i*1500 } // short and long ones must not overtake each other
		if r.id != 0 {
			var requests []mpi.Request
			for i := range count {
				requests = append(requests, must(mpi.Isend(r.world, slices.Repeat([]int32{int32(i)}, size(i)), 0, i%2)))
			}
			r.ok(mpi.WaitAll(requests, nil))
			return
		}
		in := make([]int32, size(count-1))
		for i := 1; i < count; i += 2 { // rank 3's odd ones, ahead of their turn
			if status := must(mpi.Recv(r.world, in, 3, 1)); int(in[0]) != i || status.Count != size(i) {
				r.Fatalf("got message %d with %+v, want %d", in[0], status, i)
			}
		}
		next, step := make([]int, r.size), []int{0, 1, 1, 2}
		for range 2*count + count/2 {
			status := must(mpi.Recv(r.world, in, mpi.AnySource, mpi.AnyTag))
			if want := next[status.Source]; int(in[status.Count-1]) != want || status.Tag != want%2 {
				r.Fatalf("got message %d with %+v, want %d", in[0], status, want)
			}
			next[status.Source] += step[status.Source]
		}
	})
}

func TestOldestReceiveWins(t *testing.T) {
	onRanks(t, 1, func(r rank) {
		patterns := [][2]int{{0, 5}, {mpi.AnySource, mpi.AnyTag}, {0, 7}, {mpi.AnySource, 7}, {0, mpi.AnyTag}}
		got, requests := make([]int, len(patterns)), make([]mpi.Request, len(patterns))
		for i, p := range patterns {
			requests[i] = must(mpi.Irecv(r.world, got[i:i+1], p[0], p[1]))
		}
		for i, tag := range []int{7, 7, 7, 5, 9} {
			r.ok(mpi.Send(r.world, []int{i + 1}, 0, tag))
		}
		r.ok(mpi.WaitAll(requests, nil))
		equal(r, "who got which", got, []int{4, 1, 2, 3, 5})
	})
}

func TestSendrecvInARingAndToSelf(t *testing.T) {
	for _, ranks := range []int{1, 2, 5} {
		t.Run(fmt.Sprint(ranks), func(t *testing.T) {
			onRanks(t, ranks, func(r rank) {
				left, right := (r.id+r.size-1)%r.size, (r.id+1)%r.size
				for i, size := range edgeSizes {
					out, release := buffer(r, i%2 == 0, noise(size, r.id))
					in := make([]byte, size)
					must(mpi.Sendrecv(r.world, in, left, 3, out, right, 3))
					equal(r, "shifted", in, noise(size, left))
					release()
				}
				status := must(mpi.Sendrecv(r.world, []int{1}, mpi.NoRank, 0, []int{1}, mpi.NoRank, 0))
				if status.Count != 0 || status.Source != mpi.None {
					r.Errorf("from NoRank: %+v", status)
				}
			})
		})
	}
}

func TestSsendWaitsForTheReceive(t *testing.T) {
	onRanks(t, 2, func(r rank) {
		for _, size := range []int{0, 8, 100_000} {
			data := make([]byte, size)
			if r.id == 1 {
				must(mpi.Probe[byte](r.world, 0, 0))
				r.ok(mpi.Barrier(r.world))
				r.ok(mpi.Barrier(r.world))
				must(mpi.Recv(r.world, data, 0, 0))
				continue
			}
			request := must(mpi.Issend(r.world, data, 1, 0))
			r.ok(mpi.Barrier(r.world))
			if _, done, err := request.Test(); done || err != nil {
				r.Fatalf("%d bytes: done before the receive was posted: %v", size, err)
			}
			r.ok(mpi.Barrier(r.world))
			must(request.Wait())
		}
	})
}

func TestProbeAndTheAnyForms(t *testing.T) {
	onRanks(t, 2, func(r rank) {
		if r.id == 1 {
			for _, tag := range []int{2, 0, 1} {
				r.ok(mpi.Barrier(r.world))
				r.ok(mpi.Send(r.world, []float64{1, 2, 3}, 0, tag))
			}
			r.ok(mpi.Send(r.world, []float64{1, 2, 3}, 0, 9))
			return
		}
		requests := make([]mpi.Request, 3)
		for tag := range requests {
			requests[tag] = must(mpi.Irecv(r.world, make([]float64, 3), 1, tag))
		}
		_, found, errProbe := mpi.Iprobe[float64](r.world, mpi.AnySource, mpi.AnyTag)
		index, _, errAny := mpi.TestAny(requests)
		all, errAll := mpi.TestAll(requests, nil)
		if r.ok(errors.Join(errProbe, errAny, errAll)); found || index != -1 || all {
			r.Fatalf("before any send: Iprobe %v, TestAny %d, TestAll %v", found, index, all)
		}
		for _, want := range []int{2, 0} {
			r.ok(mpi.Barrier(r.world))
			if index, status, err := mpi.WaitAny(requests); err != nil || index != want || status.Tag != want {
				r.Fatalf("WaitAny gave %d, %+v, %v; want %d", index, status, err, want)
			}
		}
		r.ok(mpi.Barrier(r.world))
		statuses := make([]mpi.Status, 3)
		for !must(mpi.TestAll(requests, statuses)) {
			runtime.Gosched()
		}
		if index, _, _ := mpi.WaitAny(requests); index != -1 || statuses[1].Count != 3 || statuses[0].Source != mpi.None {
			r.Errorf("afterwards WaitAny gives %d, and the statuses are %+v", index, statuses)
		}
		if got := must(mpi.Probe[float64](r.world, mpi.AnySource, mpi.AnyTag)); got != (mpi.Status{Source: 1, Tag: 9, Count: 3, Bytes: 24}) {
			r.Errorf("Probe gave %+v", got)
		}
	})
}

func TestTruncation(t *testing.T) {
	onRanks(t, 2, func(r rank) {
		for i, size := range edgeSizes[1:] {
			for _, room := range []int{0, size / 2, size - 1} {
				data, release := buffer(r, i%2 == 0, noise(size, room))
				if r.id == 0 {
					r.ok(mpi.Send(r.world, data, 1, 4))
				} else {
					in := make([]byte, size)
					status, err := mpi.Recv(r.world, in[:room], mpi.AnySource, mpi.AnyTag)
					r.fails(err, mpi.ErrTruncated, "rank 1: Recv (peer 0, tag 4)", fmt.Sprint(size, " bytes"))
					equal(r, "the start, and nothing past it", in, append(data[:status.Count:status.Count], make([]byte, size-room)...))
				}
				release()
			}
		}
	})
}

func TestBadArgumentsLeaveTheJobUsable(t *testing.T) {
	onRanks(t, 2, func(r rank) {
		one := []int{r.id}
		err := mpi.Send(r.world, one, 2, 7)
		r.fails(err, mpi.ErrRank)
		if e, _ := errors.AsType[*mpi.Error](err); e.Call != "Send" || e.Rank != r.id || e.Peer != 2 || e.Tag != 7 {
			r.Errorf("got %+v", e)
		}
		r.fails(mpi.Send(r.world, one, mpi.AnySource, 0), mpi.ErrRank)
		r.fails(mpi.Send(r.world, one, 0, mpi.AnyTag), mpi.ErrTag)
		r.fails(mpi.Send(r.world, one, 0, mpi.MaxTag+1), mpi.ErrTag)
		_, err = mpi.Recv(r.world, one, -1, 0)
		r.fails(err, mpi.ErrRank, "Recv (peer -1, tag 0)")
		_, err = mpi.Sendrecv(r.world, one, 0, 0, one, 0, 0)
		r.fails(err, mpi.ErrBuffer)
		r.fails(mpi.Bcast(r.world, one, 2), mpi.ErrRank, "Bcast")
		r.fails(mpi.Allgather(r.world, make([]int, 3), one), mpi.ErrBuffer, "3 elements")
		r.fails(mpi.Allgather(r.world, make([]int, 4), one), mpi.ErrBuffer)
		r.fails(mpi.Allgatherv(r.world, [][]int{{0}}, one), mpi.ErrBuffer, "1 slices for 2 ranks")
		three := make([]int, 3)
		r.fails(mpi.Allreduce(r.world, three[:2], three[1:], mpi.Sum), mpi.ErrBuffer, "overlap")
		r.fails(mpi.Allgatherv(r.world, [][]int{three[:1], three[1:2]}, three[1-r.id:][:1]), mpi.ErrBuffer, "overlap")
		r.fails(mpi.Allreduce(r.world, []float32{0}, []float32{0}, mpi.Xor), mpi.ErrOp, "Xor to float32")
		r.fails(mpi.Allreduce(r.world, one, one, mpi.Op{}), mpi.ErrOp)
		r.fails(mpi.Allreduce(r.world, one, one, mpi.NewOp(func(_, _, _ []int8) {})), mpi.ErrOp)

		request := must(mpi.Iallreduce(r.world, one, one, mpi.Sum))
		duplicate := request
		must(request.Wait())
		_, err = duplicate.Wait()
		r.fails(err, mpi.ErrRequest)
		equal(r, "the sum", one, []int{1})
	})
}

func TestABufferThatKeepsChangingIsNotReadInPlace(t *testing.T) {
	t.Setenv(mpi.EnvShm, "on")
	t.Setenv(mpi.EnvEmulateNodes, "")
	onRanks(t, 1, func(r rank) {
		const size, sends = 20_000, 30
		out, in := must(mpi.Alloc[byte](r.world, size)), make([]byte, size)
		readInPlace := func(seed func(send int) int) int64 {
			before := r.world.Counters().Protocols["shared-heap"]
			for send := range sends {
				copy(out, noise(size, seed(send)))
				must(mpi.Sendrecv(r.world, in, 0, 0, out, 0, 0))
				equal(r, "message", in, out)
			}
			return r.world.Counters().Protocols["shared-heap"] - before
		}
		if n := readInPlace(func(send int) int { return send }); n != 1 {
			r.Errorf("%d sends of changing data were read in place, want only the first", n)
		}
		if n := readInPlace(func(int) int { return 0 }); n < sends/2 {
			r.Errorf("only %d of %d sends of constant data were read in place", n, sends)
		}
	})
}

func TestALongIsendFromAllocNeedsNoHelpFromItsSender(t *testing.T) {
	t.Setenv(mpi.EnvShm, "on")
	t.Setenv(mpi.EnvEmulateNodes, "")
	onRanks(t, 2, func(r rank) {
		const size, sends = 1 << 20, 4
		buffer := must(mpi.Alloc[byte](r.world, size))
		for send := range sends {
			if r.id == 0 {
				copy(buffer, noise(size, send))
				wait(mpi.Isend(r.world, buffer, 1, 0))
			} else {
				must(mpi.Recv(r.world, buffer, 0, 0))
				equal(r, "message", buffer, noise(size, send))
			}
		}
		if used := r.world.Counters().Protocols; r.id == 0 && used["shared-heap"] != sends {
			r.Errorf("the protocols were %v", used)
		}
	})
}

func TestAllocAndFree(t *testing.T) {
	onRanks(t, 2, func(r rank) {
		for _, n := range []int{0, 1, 1000, 100_000} {
			for range 2 {
				b := must(mpi.Alloc[int](r.world, n))
				equal(r, "fresh memory", b, make([]int, n))
				for i := range b {
					b[i] = i
				}
				r.ok(mpi.Free(r.world, b))
				r.fails(mpi.Free(r.world, b), mpi.ErrFreed)
			}
		}
		b := must(mpi.Alloc[int](r.world, 8192))
		request := must(mpi.Irecv(r.world, b[100:], 1-r.id, 0))
		r.fails(mpi.Free(r.world, b), mpi.ErrBuffer, "Irecv")
		r.fails(mpi.Free(r.world, b[1:]), mpi.ErrFreed)
		r.fails(mpi.Free(r.world, make([]int, 8)), mpi.ErrFreed)
		r.ok(mpi.Barrier(r.world))
		r.ok(mpi.Send(r.world, b[:1], 1-r.id, 0))
		must(request.Wait())
		r.ok(mpi.Free(r.world, b))
		r.fails(mpi.Send(r.world, b[5:], 0, 0), mpi.ErrFreed, "Send")
		r.fails(mpi.Bcast(r.world, b, 0), mpi.ErrFreed)
		for _, n := range []int{-1, 1 << 50, 1 << 62} {
			if _, err := mpi.Alloc[int](r.world, n); err == nil {
				r.Errorf("Alloc(%d) succeeded", n)
			}
		}
	})
}

func TestABlockedGoroutineHoldsUpNoOther(t *testing.T) {
	onRanks(t, 2, func(r rank) {
		const waiters = 200
		var group sync.WaitGroup
		got := make([]int, waiters)
		for tag := range waiters {
			group.Go(func() { must(mpi.Recv(r.world, got[tag:tag+1], 1-r.id, tag)) })
		}
		time.Sleep(50 * time.Millisecond) // long enough for the waiters to fall asleep
		want := make([]int, waiters)
		for tag := waiters - 1; tag >= 0; tag-- {
			want[tag] = 3 * tag
			r.ok(mpi.Ssend(r.world, want[tag:tag+1], 1-r.id, tag))
		}
		group.Wait()
		equal(r, "received", got, want)
	})
}

func TestNoAllocationPerCall(t *testing.T) {
	onRanks(t, 2, func(r rank) {
		requests, peer := make([]mpi.Request, 3), 1-r.id
		for _, size := range []int{1, 1000, 100_000} {
			out, in, all := make([]float64, size), must(mpi.Alloc[float64](r.world, size)), make([]float64, 2*size)
			parts := [][]float64{all[:size], all[size:]}
			round := func() {
				must(mpi.Sendrecv(r.world, in, peer, 0, out, peer, 0))
				requests[0], requests[1] = must(mpi.Isend(r.world, in, peer, 1)), must(mpi.Iallgather(r.world, all, out))
				must(mpi.Probe[float64](r.world, peer, 1))
				must(requests[1].Wait())
				requests[2] = must(mpi.Irecv(r.world, out, mpi.AnySource, 1))
				_, _, err := mpi.WaitAny(requests)
				r.ok(errors.Join(err, mpi.WaitAll(requests, nil), mpi.Allreduce(r.world, in, out, mpi.Sum),
					mpi.Gatherv(r.world, parts, out, 0), mpi.Bcast(r.world, out, 1), mpi.Barrier(r.world)))
			}
			if allocations := testing.AllocsPerRun(100, round); allocations != 0 {
				r.Errorf("%d elements: %v allocations a round", size, allocations)
			}
		}
	})
}

func TestMessageOver2GiB(t *testing.T) {
	var machine unix.Sysinfo_t
	if _ = unix.Sysinfo(&machine); testing.Short() || machine.Totalram*uint64(machine.Unit) < 8<<30 {
		t.Skip("it needs a few seconds and 8 GiB of memory")
	}
	for _, method := range []string{"staged", "cma"} {
		t.Run(method, func(t *testing.T) {
			t.Setenv(mpi.EnvCopy, method)
			onRanks(t, 2, func(r rank) {
				const count, stride = 1<<28 + 1001, 1 << 16
				data := make([]int, count)
				if r.id == 0 {
					for i := count - 1; i >= 0; i -= stride {
						data[i] = i
					}
					r.ok(mpi.Send(r.world, data, 1, 0))
					return
				}
				if status := must(mpi.Recv(r.world, data, 0, 0)); status.Count != count {
					r.Fatalf("got %+v", status)
				}
				for i := count - 1; i >= 0; i -= stride {
					if data[i] != i {
						r.Fatalf("element %d is %d", i, data[i])
					}
				}
			})
		})
	}
}
