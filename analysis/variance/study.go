package variance

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"example.com/osubench/analysis/reading"
	"example.com/osubench/analysis/stats"
)

const (
	// level is the chance of calling a difference real where there is none, over all of a job's measures and factors.
	level = 0.05
	// LeastRatio is the smallest difference that matters.
	LeastRatio = 1.1
	// DriftRatio is more than runs made one after the other differ by on a sound machine.
	DriftRatio = 1.25
)

// A Study is what the launches of a job show.
type Study struct {
	// Difference is the gravest among launches that met the same machine state, and OfState
	// the largest that follows that state. Either is nil if there is none beyond chance.
	Difference, OfState *Difference
	// Noisiest parts by file the noisiest measure in which a difference could have been seen,
	// and Visible is the smallest such ratio. It is nil if the files have too few launches.
	Noisiest *Parting
	Visible  float64
	// Widest parts by file the measure whose launches lie furthest apart, if any is in several files.
	Widest *Parting
}

// CannotTell reports whether nothing was found and nothing could have been.
func (s Study) CannotTell() bool { return s.Difference == nil && s.OfState == nil && s.Noisiest == nil }

// MostTelling returns the parting that the study's verdict rests on, if there is one.
func (s Study) MostTelling() *Parting {
	switch {
	case s.Difference != nil:
		return &s.Difference.Parting
	case s.OfState != nil:
		return &s.OfState.Parting
	}
	return cmp.Or(s.Noisiest, s.Widest)
}

// A Parting is a measure with its launches in groups.
type Parting struct {
	*Measure
	Factor Factor
}

// A Group is the launches at one level of a factor.
type Group struct {
	Number int
	Costs  []float64
	Files  []string
}

// Groups returns the groups, in the order of their first launches.
func (p Parting) Groups() []Group {
	groups, listed := make([]Group, len(p.Factor.Levels)), map[[2]string]bool{}
	for i, number := range p.Factor.Grouping {
		g, file := &groups[number], p.Launches[i].File
		g.Number, g.Costs = number, append(g.Costs, p.Costs[i])
		if key := [2]string{p.Factor.Levels[number], file}; !listed[key] {
			listed[key], g.Files = true, append(g.Files, file)
		}
	}
	return groups
}

// LevelIn returns the group that a rival gives the launches of one of the parting's groups.
func (p Parting) LevelIn(rival Factor, group int) int {
	return rival.Grouping[slices.Index(p.Factor.Grouping, group)]
}

// A Difference is a parting whose groups differ beyond chance.
type Difference struct {
	Parting
	// Slow and Fast are the groups that lie furthest apart.
	Slow, Fast int
	Ratio      stats.Ratio
	// Rivals fit about as well as Factor does, so these launches cannot tell them from it.
	Rivals []Factor
	// Alternated means that slow and fast launches took turns, so that no drift can have made the difference.
	Alternated bool
}

// Study tests the job's launches. The same launches give the same study.
func (j *Job) Study() (s Study) {
	alike, spanning := j.measures()
	for _, m := range alike {
		factors, each := m.factors(), level/float64(len(alike))
		s.Difference = graver(s.Difference, m.difference(factors, each))
		if len(factors) > 0 && factors[0].Kind == File {
			p := &Parting{m, factors[0]}
			if visible, ok := p.visible(each); ok && visible > s.Visible {
				s.Noisiest, s.Visible = p, visible
			}
			if s.Widest == nil || m.span() > s.Widest.span() {
				s.Widest = p
			}
		}
	}
	for _, m := range spanning {
		if d := m.difference(m.factors(), level/float64(len(spanning))); d != nil && d.Factor.Kind == MachineState && d.Ratio.Estimate >= LeastRatio {
			s.OfState = graver(s.OfState, d)
		}
	}
	// Beside a flip of the machine's state, a difference that does not matter only distracts.
	if s.OfState != nil && s.Difference != nil && !s.Difference.Matters() {
		s.Difference = nil
	}
	return s
}

func graver(a, b *Difference) *Difference {
	switch {
	case a == nil || b == nil:
		return cmp.Or(a, b)
	case a.Matters() != b.Matters() && b.Matters(), a.Matters() == b.Matters() && b.Ratio.Low > a.Ratio.Low:
		return b
	}
	return a
}

// IsConfirmed reports whether one factor fits, and nothing else that was recorded or that drifts with time does.
func (d *Difference) IsConfirmed() bool {
	return d.Factor.Kind != File && d.Alternated && len(d.Rivals) == 0
}

// Matters reports whether the difference is large enough to act on, and surely half as large.
func (d *Difference) Matters() bool {
	least := DriftRatio
	if d.Factor.Kind != File && d.Alternated {
		least = LeastRatio
	}
	return d.Ratio.Estimate >= least && d.Ratio.Low >= math.Sqrt(least)
}

// MayBeState reports whether an unrecorded change of the machine's state would explain the difference.
func (d *Difference) MayBeState() bool {
	isUnexplained := d.Factor.Kind == File || d.Factor.Kind == TimeOfDay && !d.Alternated
	return isUnexplained && slices.ContainsFunc(d.Launches, func(l *Launch) bool {
		return len(reading.HostOrder(l.Launch)) <= 1 && l.readings[0].Point.HandOffMicroseconds == 0
	})
}

// difference returns the factor that the measure follows, with its rivals, or else the difference between files.
func (m *Measure) difference(factors []Factor, level float64) *Difference {
	// A factor must account for so much of what the files do, and a rival for so much of what the best factor does.
	const ofFiles, ofBest = 0.6, 0.9
	logs, groupings := m.logs(), make([]stats.Grouping, len(factors))
	for i, f := range factors {
		groupings[i] = f.Grouping
	}
	var byFile *Difference
	var found []*Difference
	gains, best := map[*Difference]float64{}, 0.0
	for i, differs := range stats.Differing(logs, groupings, level) {
		if !differs {
			continue
		}
		d := Parting{m, factors[i]}.contrast()
		if d == nil {
			continue
		}
		gains[d] = stats.Scatter([][]float64{logs}) - stats.Scatter(groupings[i].Split(logs))
		if d.Factor.Kind == File {
			byFile = d
		} else {
			found, best = append(found, d), max(best, gains[d])
		}
	}
	if best <= 0 || best < ofFiles*gains[byFile] {
		return byFile
	}
	found = slices.DeleteFunc(found, func(d *Difference) bool { return gains[d] < ofBest*best })
	// Of the thresholds of one factor, the best stands for all.
	found = slices.DeleteFunc(slices.Clone(found), func(d *Difference) bool {
		return slices.ContainsFunc(found, func(e *Difference) bool { return e.Factor.String() == d.Factor.String() && gains[e] > gains[d] })
	})
	return withRivals(found)
}

// withRivals returns the first of some differences, less those that only cut the groups of another finer.
func withRivals(found []*Difference) *Difference {
	fewest, namesHost := math.MaxInt, false
	for _, d := range found {
		if d.Factor.Kind.IsChosen() {
			fewest, namesHost = min(fewest, len(d.Factor.Levels)), namesHost || d.Factor.Kind == OneHost
		}
	}
	found = slices.DeleteFunc(found, func(d *Difference) bool {
		return d.Factor.Kind.IsChosen() && len(d.Factor.Levels) > fewest || d.Factor.Kind == HostSet && namesHost
	})
	found = slices.CompactFunc(found, func(a, b *Difference) bool { return a.Factor.String() == b.Factor.String() })
	for _, rival := range found[1:] {
		found[0].Rivals = append(found[0].Rivals, rival.Factor)
	}
	return found[0]
}

// contrast sets the slowest group against the fastest, of those with several launches.
func (p Parting) contrast() *Difference {
	groups := p.Factor.Grouping.Split(p.Costs)
	medians, several := make([]float64, len(groups)), []int{}
	for g, costs := range groups {
		if medians[g] = stats.Median(costs); len(costs) > 1 {
			several = append(several, g)
		}
	}
	if len(several) < 2 {
		return nil
	}
	slices.SortStableFunc(several, func(a, b int) int { return cmp.Compare(medians[a], medians[b]) })
	d := &Difference{Parting: p, Slow: several[len(several)-1], Fast: several[0]}
	if p.Factor.suspect != "" && p.Factor.suspect != p.Factor.Levels[d.Slow] {
		return nil
	}
	d.Ratio, _ = stats.TypicalRatio(groups[d.Slow], groups[d.Fast])
	var turns []bool
	for _, g := range p.Factor.Grouping {
		turns = append(turns, medians[g]*medians[g] > medians[d.Slow]*medians[d.Fast])
	}
	d.Alternated = !p.Launches[0].Start.IsZero() && len(slices.Compact(turns)) >= 4
	return d
}

// visible returns the smallest ratio between two groups that would be found four times in five, if any would be.
func (p Parting) visible(level float64) (float64, bool) {
	g := p.Factor.Grouping
	apart := make([]float64, len(g))
	for i, group := range g {
		apart[i] = float64(group) + float64(i)/float64(len(g))
	}
	if !stats.Differing(apart, []stats.Grouping{g}, level)[0] {
		return 0, false
	}
	groups := float64(len(p.Factor.Levels))
	deviation := stats.Scatter(g.Split(p.logs())) * math.Sqrt(math.Pi/2)
	t := distuv.StudentsT{Sigma: deviation * math.Sqrt(2*groups/float64(len(g))), Nu: float64(len(g)) - groups}
	return math.Exp(t.Quantile(1-level/(groups*(groups-1))) + t.Quantile(0.8)), true
}
