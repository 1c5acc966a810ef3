package linkprobe

import (
	"math"
	"testing"
	"time"
)

// The link is a simulated token bucket in front of a 100 Gbit/s wire.
func TestStreamIsBriefAndSeesThroughABurst(t *testing.T) {
	const wire, trip = 12.5e9, 10 * time.Microsecond
	for _, c := range []struct{ rate, burst float64 }{
		{125e3, 0}, {125e3, 128 << 10}, {12.5e6, 128 << 10}, {12.5e6, 8 << 20}, {125e6, 32 << 20}, {wire, 0},
	} {
		tokens, total := c.burst, time.Duration(0)
		got, _ := stream(trip, func(size int) (time.Duration, error) {
			seconds := max(float64(size)/wire, (float64(size)-tokens)/c.rate) + trip.Seconds()
			tokens = min(c.burst, tokens-float64(size)+seconds*c.rate)
			took := time.Duration(seconds * 1e9)
			total += took
			return took, nil
		})
		if math.Abs(got/c.rate-1) > 0.05 || total > 400*time.Millisecond {
			t.Errorf("%+v: measured %.4g in %v", c, got, total)
		}
	}
}
