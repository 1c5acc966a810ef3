// Package words holds the wording that all messages share.
package words

import (
	"cmp"
	"fmt"
)

var irregularPlurals = map[string]string{"entry": "entries", "launch": "launches"}

// Count returns "1 rank" or "2 ranks".
func Count(n int, noun string) string {
	if n != 1 {
		noun = cmp.Or(irregularPlurals[noun], noun+"s")
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Time returns "0.31 us", "16.9 ms" or "1.2 s".
func Time(microseconds float64) string {
	switch {
	case microseconds >= 999_500:
		return fmt.Sprintf("%.1f s", microseconds/1e6)
	case microseconds >= 999.5:
		return fmt.Sprintf("%.3g ms", microseconds/1e3)
	}
	return fmt.Sprintf("%.3g us", microseconds)
}

// Bytes returns "1 KiB", or "1000 B" where no larger unit divides n.
func Bytes(n int) string {
	units := []string{"B", "KiB", "MiB", "GiB"}
	for ; n > 0 && n%1024 == 0 && len(units) > 1; units = units[1:] {
		n /= 1024
	}
	return fmt.Sprintf("%d %s", n, units[0])
}
