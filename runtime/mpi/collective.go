package mpi

import (
	"unsafe"

	"example.com/osubench/runtime/internal/coll"
	"example.com/osubench/runtime/internal/sys"
)

// Barrier returns once every rank of c has called it.
func Barrier(c *Comm) error { return c.run("Barrier", &coll.Args{Op: coll.Barrier}) }

// Ibarrier starts a [Barrier].
func Ibarrier(c *Comm) (Request, error) { return c.start("Ibarrier", &coll.Args{Op: coll.Barrier}) }

// Bcast copies the root's buf to every other rank's.
func Bcast[T Scalar](c *Comm, buf []T, root int) error {
	return c.run("Bcast", moving[T](&coll.Args{Op: coll.Bcast, Dst: sys.Bytes(buf), Src: sys.Bytes(buf), Root: root}))
}

// Ibcast starts a [Bcast].
func Ibcast[T Scalar](c *Comm, buf []T, root int) (Request, error) {
	return c.start("Ibcast", moving[T](&coll.Args{Op: coll.Bcast, Dst: sys.Bytes(buf), Src: sys.Bytes(buf), Root: root}))
}

// Gather collects every rank's src into the root's dst, in rank order. Other ranks' dst is ignored.
func Gather[T Scalar](c *Comm, dst, src []T, root int) error {
	return c.run("Gather", moving[T](&coll.Args{Op: coll.Gather, Dst: sys.Bytes(dst), Src: sys.Bytes(src), Root: root}))
}

// Igather starts a [Gather].
func Igather[T Scalar](c *Comm, dst, src []T, root int) (Request, error) {
	return c.start("Igather", moving[T](&coll.Args{Op: coll.Gather, Dst: sys.Bytes(dst), Src: sys.Bytes(src), Root: root}))
}

// Gatherv is [Gather] with rank r's src going to dst[r], which must be as long.
func Gatherv[T Scalar](c *Comm, dst [][]T, src []T, root int) error {
	return c.run("Gatherv", moving[T](&coll.Args{Op: coll.Gatherv, DstList: untyped(dst), Src: sys.Bytes(src), Root: root}))
}

// Igatherv starts a [Gatherv].
func Igatherv[T Scalar](c *Comm, dst [][]T, src []T, root int) (Request, error) {
	return c.start("Igatherv", moving[T](&coll.Args{Op: coll.Gatherv, DstList: untyped(dst), Src: sys.Bytes(src), Root: root}))
}

// Scatter deals the root's src out to every rank's dst, in rank order. Other ranks' src is ignored.
func Scatter[T Scalar](c *Comm, dst, src []T, root int) error {
	return c.run("Scatter", moving[T](&coll.Args{Op: coll.Scatter, Dst: sys.Bytes(dst), Src: sys.Bytes(src), Root: root}))
}

// Iscatter starts a [Scatter].
func Iscatter[T Scalar](c *Comm, dst, src []T, root int) (Request, error) {
	return c.start("Iscatter", moving[T](&coll.Args{Op: coll.Scatter, Dst: sys.Bytes(dst), Src: sys.Bytes(src), Root: root}))
}

// Scatterv is [Scatter] with src[r] going to rank r's dst, which must be as long.
func Scatterv[T Scalar](c *Comm, dst []T, src [][]T, root int) error {
	return c.run("Scatterv", moving[T](&coll.Args{Op: coll.Scatterv, Dst: sys.Bytes(dst), SrcList: untyped(src), Root: root}))
}

// Iscatterv starts a [Scatterv].
func Iscatterv[T Scalar](c *Comm, dst []T, src [][]T, root int) (Request, error) {
	return c.start("Iscatterv", moving[T](&coll.Args{Op: coll.Scatterv, Dst: sys.Bytes(dst), SrcList: untyped(src), Root: root}))
}

// Allgather collects every rank's src into every rank's dst, in rank order.
func Allgather[T Scalar](c *Comm, dst, src []T) error {
	return c.run("Allgather", moving[T](&coll.Args{Op: coll.Allgather, Dst: sys.Bytes(dst), Src: sys.Bytes(src)}))
}

// Iallgather starts an [Allgather].
func Iallgather[T Scalar](c *Comm, dst, src []T) (Request, error) {
	return c.start("Iallgather", moving[T](&coll.Args{Op: coll.Allgather, Dst: sys.Bytes(dst), Src: sys.Bytes(src)}))
}

// Allgatherv is [Allgather] with rank r's src going to dst[r], which must be as long.
func Allgatherv[T Scalar](c *Comm, dst [][]T, src []T) error {
	return c.run("Allgatherv", moving[T](&coll.Args{Op: coll.Allgatherv, DstList: untyped(dst), Src: sys.Bytes(src)}))
}

// Iallgatherv starts an [Allgatherv].
func Iallgatherv[T Scalar](c *Comm, dst [][]T, src []T) (Request, error) {
	return c.start("Iallgatherv", moving[T](&coll.Args{Op: coll.Allgatherv, DstList: untyped(dst), Src: sys.Bytes(src)}))
}

// Alltoall cuts src into a block for each rank, and collects the blocks meant for this one into dst.
func Alltoall[T Scalar](c *Comm, dst, src []T) error {
	return c.run("Alltoall", moving[T](&coll.Args{Op: coll.Alltoall, Dst: sys.Bytes(dst), Src: sys.Bytes(src)}))
}

// Ialltoall starts an [Alltoall].
func Ialltoall[T Scalar](c *Comm, dst, src []T) (Request, error) {
	return c.start("Ialltoall", moving[T](&coll.Args{Op: coll.Alltoall, Dst: sys.Bytes(dst), Src: sys.Bytes(src)}))
}

// Alltoallv sends src[r] to each rank r, and receives dst[r] from it. Both ends must agree on the length.
// dst and src may overlap in any way, at the cost of a copy.
func Alltoallv[T Scalar](c *Comm, dst, src [][]T) error {
	return c.run("Alltoallv", moving[T](&coll.Args{Op: coll.Alltoallv, DstList: untyped(dst), SrcList: untyped(src)}))
}

// Ialltoallv starts an [Alltoallv].
func Ialltoallv[T Scalar](c *Comm, dst, src [][]T) (Request, error) {
	return c.start("Ialltoallv", moving[T](&coll.Args{Op: coll.Alltoallv, DstList: untyped(dst), SrcList: untyped(src)}))
}

func untyped[T Scalar](list [][]T) [][]byte { return *(*[][]byte)(unsafe.Pointer(&list)) }

func moving[T Scalar](args *coll.Args) *coll.Args {
	args.ElementSize = sizeOf[T]()
	return args
}

func (c *Comm) run(call string, args *coll.Args) error {
	label := plain(call)
	start, err := c.enter(), c.usable()
	if err == nil {
		err = c.group.Run(args)
	}
	return c.leave(start, label, len(args.Src), err)
}

func (c *Comm) start(call string, args *coll.Args) (Request, error) {
	label := plain(call)
	start := c.enter()
	if err := c.usable(); err != nil {
		return Request{}, c.leave(start, label, 0, err)
	}
	r, err := c.group.Start(args)
	if err != nil {
		return Request{}, c.leave(start, label, 0, err)
	}
	r.Label = label
	return c.track(r), c.leave(start, label, len(args.Src), nil)
}
