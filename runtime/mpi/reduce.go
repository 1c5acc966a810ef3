package mpi

import (
	"fmt"
	"os"
	"runtime/debug"

	"example.com/osubench/runtime/internal/coll"
	"example.com/osubench/runtime/internal/sys"
)

// Reduce combines every rank's src into the root's dst. Other ranks' dst is ignored.
func Reduce[T Scalar](c *Comm, dst, src []T, op Op, root int) error {
	return c.run("Reduce", reducing[T](op, &coll.Args{Op: coll.Reduce, Dst: sys.Bytes(dst), Src: sys.Bytes(src), Root: root}))
}

// Ireduce starts a [Reduce].
func Ireduce[T Scalar](c *Comm, dst, src []T, op Op, root int) (Request, error) {
	return c.start("Ireduce", reducing[T](op, &coll.Args{Op: coll.Reduce, Dst: sys.Bytes(dst), Src: sys.Bytes(src), Root: root}))
}

// Allreduce combines every rank's src into every rank's dst.
func Allreduce[T Scalar](c *Comm, dst, src []T, op Op) error {
	return c.run("Allreduce", reducing[T](op, &coll.Args{Op: coll.Allreduce, Dst: sys.Bytes(dst), Src: sys.Bytes(src)}))
}

// Iallreduce starts an [Allreduce].
func Iallreduce[T Scalar](c *Comm, dst, src []T, op Op) (Request, error) {
	return c.start("Iallreduce", reducing[T](op, &coll.Args{Op: coll.Allreduce, Dst: sys.Bytes(dst), Src: sys.Bytes(src)}))
}

// ReduceScatter combines every rank's src and deals the result out in equal blocks.
// In place, dst is this rank's block of src, or the first.
func ReduceScatter[T Scalar](c *Comm, dst, src []T, op Op) error {
	return c.run("ReduceScatter", reducing[T](op, &coll.Args{Op: coll.ReduceScatter, Dst: sys.Bytes(dst), Src: sys.Bytes(src)}))
}

// IreduceScatter starts a [ReduceScatter].
func IreduceScatter[T Scalar](c *Comm, dst, src []T, op Op) (Request, error) {
	return c.start("IreduceScatter", reducing[T](op, &coll.Args{Op: coll.ReduceScatter, Dst: sys.Bytes(dst), Src: sys.Bytes(src)}))
}

// ReduceScatterv is [ReduceScatter] with every rank's src[r] combined into rank r's dst.
func ReduceScatterv[T Scalar](c *Comm, dst []T, src [][]T, op Op) error {
	return c.run("ReduceScatterv", reducing[T](op, &coll.Args{Op: coll.ReduceScatterv, Dst: sys.Bytes(dst), SrcList: untyped(src)}))
}

// IreduceScatterv starts a [ReduceScatterv].
func IreduceScatterv[T Scalar](c *Comm, dst []T, src [][]T, op Op) (Request, error) {
	return c.start("IreduceScatterv", reducing[T](op, &coll.Args{Op: coll.ReduceScatterv, Dst: sys.Bytes(dst), SrcList: untyped(src)}))
}

// Scan combines the src of ranks 0 to r into rank r's dst.
func Scan[T Scalar](c *Comm, dst, src []T, op Op) error {
	return c.run("Scan", reducing[T](op, &coll.Args{Op: coll.Scan, Dst: sys.Bytes(dst), Src: sys.Bytes(src)}))
}

// Iscan starts a [Scan].
func Iscan[T Scalar](c *Comm, dst, src []T, op Op) (Request, error) {
	return c.start("Iscan", reducing[T](op, &coll.Args{Op: coll.Scan, Dst: sys.Bytes(dst), Src: sys.Bytes(src)}))
}

// Exscan combines the src of ranks 0 to r-1 into rank r's dst. Rank 0's dst is left as it was.
func Exscan[T Scalar](c *Comm, dst, src []T, op Op) error {
	return c.run("Exscan", reducing[T](op, &coll.Args{Op: coll.Exscan, Dst: sys.Bytes(dst), Src: sys.Bytes(src)}))
}

// Iexscan starts an [Exscan].
func Iexscan[T Scalar](c *Comm, dst, src []T, op Op) (Request, error) {
	return c.start("Iexscan", reducing[T](op, &coll.Args{Op: coll.Exscan, Dst: sys.Bytes(dst), Src: sys.Bytes(src)}))
}

func reducing[T Scalar](op Op, args *coll.Args) *coll.Args {
	args.Reduction, args.Element, args.ElementSize = op.kind, elementOf[T](), sizeOf[T]()
	args.Kernel = op.on(args.Element)
	return args
}

// mustReturn ends the process if f does not return. It runs under the engine's lock, in
// any goroutine's call, and to go on would hang this rank or give the others a wrong result.
func mustReturn[T Scalar](f func(dst, a, b []T)) func(dst, a, b []T) {
	return func(dst, a, b []T) {
		returned := false
		defer func() {
			if !returned {
				fmt.Fprintf(os.Stderr, "fatal error: the function of an mpi.NewOp did not return: %v\n\n%s", recover(), debug.Stack())
				os.Exit(2)
			}
		}()
		f(dst, a, b)
		returned = true
	}
}
