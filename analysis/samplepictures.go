package analysis

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/osubench/analysis/exhibit"
	"example.com/osubench/analysis/stats"
	"example.com/osubench/internal/words"
)

// maxSampledDrawn bounds the tables whose samples are drawn.
const maxSampledDrawn = 3

// slowdownAxis lets the samples of all sizes share a picture.
var slowdownAxis = exhibit.Axis{Label: "Time against the median of its size", Unit: exhibit.Times, Log: true}

// A sampled is a curve with samples, and the launch in which stalls took the largest share.
type sampled struct {
	*curve
	launch int
	stalls stalls
}

// rank orders launches by the share lost, and the disturbed above all others.
func (s sampled) rank() float64 {
	share := s.stalls.lost / max(s.stalls.timed, 1)
	if s.stalls.disturbed() {
		return 1 + share
	}
	return share
}

// addSamples shows the jitter of the most disturbed tables, folded where there is no fault.
func (g *gallery) addSamples(curves []*curve) {
	var all []sampled
	for _, c := range curves {
		if !c.hasSamples() || len(c.rows) == 0 {
			continue
		}
		launches := make([]sampled, len(c.measurements))
		for i, m := range c.measurements {
			launches[i] = sampled{c, i, c.stallsOf(m)}
		}
		all = append(all, slices.MaxFunc(launches, func(a, b sampled) int { return cmp.Compare(a.rank(), b.rank()) }))
	}
	slices.SortStableFunc(all, func(a, b sampled) int { return cmp.Compare(b.rank(), a.rank()) })
	for i, s := range all[:min(len(all), maxSampledDrawn)] {
		timeline, distribution, faulty := s.timeline(), s.distribution(), s.stalls.disturbed()
		if i == maxSampledDrawn-1 {
			distribution.Caption += notShown(len(all)-maxSampledDrawn, "table")
		}
		timeline.Detail, distribution.Detail = !faulty, !faulty
		g.add(faulty, timeline, distribution)
	}
}

// slowdowns has a point for each sample of m: when it began, in seconds of timed work, and its time over the median of its row.
func (c *curve) slowdowns(m measurement) (points []exhibit.Point) {
	clock := 0.0
	for i := range m.Points {
		blocks := c.blocksOf(&m.Points[i])
		if len(blocks) == 0 {
			continue
		}
		median, first := stats.Median(blocks), len(points)
		if median == 0 {
			continue
		}
		for _, block := range blocks {
			points, clock = append(points, exhibit.Point{X: clock / 1e6, Y: block / median}), clock+block
		}
		for _, stall := range stallsAmong(blocks) {
			points[first+stall.Index].Flagged = true
		}
	}
	return points
}

func (s sampled) subject() string { return s.series().Benchmark + s.settingsNote() + " in " + s.file }

func (s sampled) timeline() *exhibit.Lines {
	caption := fmt.Sprintf("Each point is a sample, and the sizes follow one another. %s took %.1f%% of the time.",
		words.Count(s.stalls.count, "stall"), 100*s.stalls.lost/max(s.stalls.timed, 1))
	if len(s.measurements) > 1 {
		caption += fmt.Sprintf(" This is launch %d, the most disturbed of %d.", s.launch+1, len(s.measurements))
	}
	return &exhibit.Lines{
		Heading: exhibit.Heading{Title: "Jitter over time: " + s.subject(), Caption: caption},
		X:       exhibit.Axis{Label: "Timed work so far", Unit: exhibit.Seconds},
		Panels: []exhibit.Panel{{
			Y: slowdownAxis, Flag: "stall of " + words.Time(shortestStall) + " or more", Series: []exhibit.Series{{Points: s.slowdowns(s.measurements[s.launch]), Scattered: true}},
		}},
	}
}

func (s sampled) distribution() *exhibit.Histogram {
	h := &exhibit.Histogram{X: slowdownAxis, Heading: exhibit.Heading{
		Title: "Jitter as a distribution: " + s.subject(), Caption: "The samples of every launch. Stalls are the tail to the right.",
	}}
	for _, m := range s.measurements {
		for _, p := range s.slowdowns(m) {
			h.Values = append(h.Values, p.Y)
		}
	}
	if slices.Sort(h.Values); len(h.Values) >= 100 {
		p99 := h.Values[len(h.Values)*99/100]
		h.Marks = []exhibit.Mark{{At: p99, Label: "99th percentile: " + exhibit.Times.Format(p99, 3)}}
	}
	return h
}
