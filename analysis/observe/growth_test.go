package observe

import (
	"testing"
	"time"

	"example.com/osubench/benchmarks/result"
)

func TestGrowthLeavesOutStartUpAndEndsWhenItStops(t *testing.T) {
	start := time.Now()
	grown := func(mebibytes ...int64) result.Growth {
		log := growthLog{notBefore: start.Add(startUp)}
		for i, size := range mebibytes {
			log.sample(start.Add(time.Duration(i)*startUp/2), size<<20)
		}
		return log.greatest
	}
	expect(t, result.Growth{}, grown(1, 300, 900, 900, 900))
	expect(t, result.Growth{Seconds: 1, Steps: 2, Bytes: 20 << 20}, grown(1, 5, 10, 20, 30, 30, 35))
	expect(t, result.Growth{Seconds: 1, Steps: 2, Bytes: 20 << 20, Ongoing: true}, grown(1, 5, 10, 20, 30, 0))
}
