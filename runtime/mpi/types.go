package mpi

import (
	"reflect"
	"unsafe"

	"example.com/osubench/runtime/internal/reduce"
)

// Scalar is the types that can be sent. None holds a pointer.
type Scalar interface {
	~bool | ~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 |
		~float32 | ~float64 | ~complex64 | ~complex128 | IntAt | FloatAt
}

// IntAt is a value and where it came from, for [MinLoc] and [MaxLoc].
type IntAt struct {
	Value int64
	Index int
}

// FloatAt is like [IntAt].
type FloatAt struct {
	Value float64
	Index int
}

// An Op combines the ranks' data in a reduction, element by element.
type Op struct {
	kind    reduce.Op
	element reduce.Element // of a user's function
	kernel  reduce.Func
}

// The operations, with the types they apply to.
var (
	Sum  = Op{kind: reduce.Sum}  // integers, floats and complex numbers
	Prod = Op{kind: reduce.Prod} // the same
	Min  = Op{kind: reduce.Min}  // integers and floats; as in Go, a NaN gives NaN
	Max  = Op{kind: reduce.Max}  // the same

	And = Op{kind: reduce.And} // integers, bit by bit
	Or  = Op{kind: reduce.Or}
	Xor = Op{kind: reduce.Xor}

	LogicalAnd = Op{kind: reduce.LogicalAnd} // booleans, and integers as true if not zero
	LogicalOr  = Op{kind: reduce.LogicalOr}
	LogicalXor = Op{kind: reduce.LogicalXor}

	MinLoc = Op{kind: reduce.MinLoc} // IntAt and FloatAt; of equal values, the lowest index wins
	MaxLoc = Op{kind: reduce.MaxLoc}
)

// NewOp makes an operation from a function that sets dst[i] from a[i] and b[i].
//
// a comes from lower ranks than b, so f must be associative but need not be
// commutative. It is called on pieces of the data, dst may be a or b, and it must
// not call this package. If it panics the process ends, whatever recovers.
func NewOp[T Scalar](f func(dst, a, b []T)) Op {
	return Op{kind: reduce.User, element: elementOf[T](), kernel: reduce.Typed(mustReturn(f))}
}

// on returns the kernel for an element, or nil.
func (op Op) on(element reduce.Element) reduce.Func {
	if op.kind == reduce.User && op.element == element {
		return op.kernel
	}
	return reduce.For(op.kind, element)
}

var elements = [...]reduce.Element{
	reflect.Bool: reduce.Bool,
	reflect.Int:  reduce.Int64, reflect.Int8: reduce.Int8, reflect.Int16: reduce.Int16,
	reflect.Int32: reduce.Int32, reflect.Int64: reduce.Int64,
	reflect.Uint: reduce.Uint64, reflect.Uint8: reduce.Uint8, reflect.Uint16: reduce.Uint16,
	reflect.Uint32: reduce.Uint32, reflect.Uint64: reduce.Uint64,
	reflect.Float32: reduce.Float32, reflect.Float64: reduce.Float64,
	reflect.Complex64: reduce.Complex64, reflect.Complex128: reduce.Complex128,
	reflect.Struct: reduce.FloatAt,
}

func elementOf[T Scalar]() reduce.Element {
	t := reflect.TypeFor[T]()
	if t == reflect.TypeFor[IntAt]() {
		return reduce.IntAt
	}
	return elements[t.Kind()]
}

func sizeOf[T Scalar]() int {
	var t T
	return int(unsafe.Sizeof(t))
}
