package stats

import (
	"math"
	"math/rand/v2"
	"testing"
)

func noisyBlock(random *rand.Rand, base, next int, shift float64) (b Block) {
	for range base {
		b.Base = append(b.Base, 0.03*random.NormFloat64())
	}
	for range next {
		b.New = append(b.New, shift+0.03*random.NormFloat64())
	}
	return b
}

func TestFamilyKeepsItsErrorRate(t *testing.T) {
	const trials, rows, alpha = 200, 8, 0.1
	random, alarms := rand.New(rand.NewPCG(1, 1)), 0
	for range trials {
		family, highest := make([]Contrast, rows), 0.0
		for i := range family {
			family[i] = Contrast{noisyBlock(random, 6, 4, 0)}
			highest = max(highest, family[i].Score(0))
		}
		if highest > CriticalScore(family, alpha) {
			alarms++
		}
	}
	// Without the correction there would be over 100.
	if alarms < 8 || alarms > 32 {
		t.Errorf("%d alarms in %d trials, want about 20", alarms, trials)
	}
}

func TestIntervalCoversTheShift(t *testing.T) {
	const trials, shift = 400, 0.2
	random, covered := rand.New(rand.NewPCG(2, 2)), 0
	for range trials {
		c := Contrast{noisyBlock(random, 7, 3, shift), noisyBlock(random, 3, 7, shift)}
		c[0].Base[0]++ // an outlier
		if c.ShiftAt(1.96) < shift && shift < c.ShiftAt(-1.96) {
			covered++
		}
		if estimate := c.ShiftAt(0); math.Abs(estimate-shift) > 0.1 {
			t.Fatalf("estimated %v from %v", estimate, c)
		}
	}
	if covered < 365 || covered > 395 {
		t.Errorf("%d of %d intervals cover the shift, want about 380", covered, trials)
	}
}

func TestALargeShiftIsSignificantOnlyWithEnoughArrangements(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	pairs := func(n int) (c Contrast) {
		for range n {
			c = append(c, noisyBlock(random, 1, 1, 3))
		}
		return c
	}
	family := []Contrast{pairs(6), pairs(8)}
	for base := 1; base <= 16; base++ {
		for next := 1; next <= 16; next++ {
			family = append(family, Contrast{noisyBlock(random, base, next, 3)})
		}
	}
	for _, c := range family {
		significant := c.Score(0) > CriticalScore([]Contrast{c}, 0.01)
		if n := c.Arrangements(); n >= 200 && !significant || n < 80 && significant {
			t.Errorf("%v arrangements, significant %v: %v", n, significant, c)
		}
	}
}
