package exhibit

import (
	"math"
	"strconv"
	"strings"
)

// Format writes v with its unit to so many significant digits, as in "1 KiB", "1.5 ms" or "12,000 MB/s".
func (u Unit) Format(v float64, digits int) string {
	switch u {
	case Count:
		return number(v, digits)
	case Times:
		return number(v, digits) + "x"
	case Bytes:
		return scaled(v, digits, 1024, "B", "KiB", "MiB", "GiB", "TiB")
	case Microseconds:
		return scaled(v, digits, 1000, "us", "ms", "s")
	case Seconds:
		if v == 0 {
			return "0 s"
		}
		return Microseconds.Format(v*1e6, digits)
	}
	return number(v, digits) + " " + string(u)
}

// IsRate reports whether less is worse.
func (u Unit) IsRate() bool { return strings.HasSuffix(string(u), "/s") }

func scaled(v float64, digits int, step float64, units ...string) string {
	for ; len(units) > 1 && math.Abs(v) >= step-0.5; units = units[1:] {
		v /= step
	}
	return number(v, digits) + " " + units[0]
}

// number keeps every digit before the point, and uses an exponent only for what no measurement reaches.
func number(v float64, digits int) string {
	size := math.Abs(v)
	if size == 0 {
		return "0"
	}
	if !(size > 1e-9 && size < 1e15) {
		return strconv.FormatFloat(v, 'g', 3, 64)
	}
	decimals := max(0, digits-1-int(math.Floor(math.Log10(size))))
	whole, fraction, _ := strings.Cut(strconv.FormatFloat(size, 'f', decimals, 64), ".")
	for i := len(whole) - 3; i > 0; i -= 3 {
		whole = whole[:i] + "," + whole[i:]
	}
	if v < 0 {
		whole = "-" + whole
	}
	return strings.TrimSuffix(whole+"."+strings.TrimRight(fraction, "0"), ".")
}
