package experiment

import (
	"context"
	"fmt"
	"slices"
	"time"

	"example.com/osubench/analysis"
)

// An arm is one way of running the job with some fault left in.
type arm struct {
	change
	pairs *comparison
}

// compare runs rounds until the suspects are decided, on a job that is already rid of those in base.
// Each is measured with all the others removed, since one fault can hide the cost of another.
// It leaves an equal share of the time for each of the comparisons to come.
func (s *study) compare(ctx context.Context, base, suspects []*suspect, limit time.Duration, toCome int) error {
	without := func(kept ...*suspect) change {
		return merge(changesOf(slices.DeleteFunc(slices.Concat(base, suspects), func(x *suspect) bool { return slices.Contains(kept, x) }))...)
	}
	deadline, _ := ctx.Deadline()
	shareEnds := time.Now().Add(time.Until(deadline) / time.Duration(1+toCome))
	open := slices.Clone(suspects)
	defer func() { s.judge(open, true) }()
	for round := 0; len(open) > 0 && round < slices.Max(looks) && (round < looks[0] || time.Now().Before(shareEnds)); round++ {
		var arms []arm
		for _, x := range open {
			arms = append(arms, arm{without(x), &x.pairs})
		}
		if len(suspects) > 1 && round < looks[2] { // no proof rests on this arm
			arms = append(arms, arm{without(suspects...), &s.together})
		}
		// The run without any fault is the last of the list.
		arms = append(arms, arm{change: without()})
		trials := make([]*trial, len(arms))
		for _, i := range order(len(arms), round) {
			allowed := limit
			if arms[i].pairs == nil {
				allowed = s.Budget / runShare
			}
			var err error
			if trials[i], err = s.rerun(ctx, arms[i].change, allowed); err != nil {
				return err
			}
			if trials[i].failed() {
				for _, x := range open {
					x.Reason = "a rerun " + trials[i].exit.String()
				}
				return nil
			}
		}
		cured := trials[len(arms)-1]
		for i, a := range arms[:len(arms)-1] {
			*a.pairs = append(*a.pairs, pair{trials[i].timings(), cured.timings()})
		}
		for _, x := range open {
			if x.tookEffect(cured) {
				x.Confirmed++
			}
			s.Progress(fmt.Sprintf("Pair %d of %s: %s; %s left", len(x.pairs), x.Remedy, x.pairs.soFar(), time.Until(deadline).Round(time.Second)))
		}
		s.judge(open, false)
		open = slices.DeleteFunc(open, func(x *suspect) bool { return !x.isOpen() })
	}
	return nil
}

// judge decides those of the suspects that their pairs allow.
func (s *study) judge(suspects []*suspect, last bool) {
	tested := 0
	for _, x := range s.suspects {
		if x.tookEffect != nil {
			tested++
		}
	}
	for _, x := range suspects {
		if !x.isOpen() {
			continue
		}
		sample := x.pairs.sample()
		switch x.Outcome = sample.decide(tested, last); {
		case x.Outcome != analysis.OutcomeUndecided && 2*x.Confirmed <= len(x.pairs):
			x.Outcome = analysis.OutcomeNoEffect
			x.Reason = fmt.Sprintf("the ranks showed it in only %d of %d runs", x.Confirmed, len(x.pairs))
		case x.Outcome == analysis.OutcomeUndecided && sample.understated && sample.overstated:
			x.Reason = fmt.Sprintf("with the change and without it, the job ran past the %s that the budget allows a run; "+
				"shorten the job, or raise --budget", seconds(s.Budget/runShare))
		}
	}
}
