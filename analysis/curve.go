package analysis

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"example.com/osubench/analysis/stats"
	"example.com/osubench/benchmarks/result"
	"example.com/osubench/internal/words"
)

// A curve is one benchmark's table, over all the launches that measured it alike.
type curve struct {
	job
	// measurements has the table of each launch.
	measurements []measurement
	// rows are those with a time, by rising size.
	rows   []row
	spikes []stats.Spike
	steps  []stats.Step
}

// A measurement is a table and the launch that it came from.
type measurement struct {
	*result.Series
	launch *result.Launch
}

// A row is a size with the microseconds that one message or call takes.
type row struct {
	// Point is that of the first launch, and time the median over launches.
	*result.Point
	time float64
}

// leastChange is the smallest spike or step that counts. Two such spikes make a doubling.
const leastChange = math.Sqrt2

func collectCurves(p *Pass, options Options) (curves []*curve) {
	jobs := newJobFinder(p, options)
	for _, run := range p.Runs {
		alike := map[string]*curve{}
		for i := range run.Launches {
			launch := &run.Launches[i]
			for j := range launch.Series {
				s := &launch.Series[j]
				if len(s.Points) == 0 {
					continue
				}
				key := fmt.Sprint(s.Benchmark, s.Unit, s.Params, launch.Variant)
				if alike[key] == nil {
					alike[key] = &curve{job: jobs.of(run, launch, s.Points[0].Origin)}
					curves = append(curves, alike[key])
				}
				alike[key].measurements = append(alike[key].measurements, measurement{s, launch})
			}
		}
	}
	for _, c := range curves {
		if ranks := c.series().Ranks; ranks > 0 {
			c.ranks = ranks
		}
		c.findRows()
		c.findShape()
	}
	return curves
}

func (c *curve) series() *result.Series { return c.measurements[0].Series }

func (c *curve) findRows() {
	times := map[int][]float64{}
	for _, m := range c.measurements {
		for i := range m.Points {
			point := &m.Points[i]
			// An empty message may do no work, and has no bandwidth.
			if time := c.timeOf(point, typicalValue(point)); time > 0 && (point.Bytes > 0 || len(m.Points) == 1) {
				if times[point.Bytes] == nil {
					c.rows = append(c.rows, row{Point: point})
				}
				times[point.Bytes] = append(times[point.Bytes], time)
			}
		}
	}
	for i, r := range c.rows {
		c.rows[i].time = stats.Median(times[r.Bytes])
	}
	slices.SortFunc(c.rows, func(a, b row) int { return a.Bytes - b.Bytes })
}

// typicalValue is the median of a row's samples, which stalls do not move, or else its mean.
func typicalValue(p *result.Point) float64 {
	if len(p.Samples) == 0 {
		return p.Value
	}
	values := make([]float64, len(p.Samples))
	for i, sample := range p.Samples {
		values[i] = float64(sample)
	}
	return stats.Median(values)
}

func (c *curve) findShape() {
	// Tables round to a hundredth, so a ratio of smaller figures than this is mostly rounding.
	const legible = 0.05
	points := make([]stats.Point, len(c.rows))
	for i, r := range c.rows {
		points[i] = stats.Point{Size: float64(r.Bytes), Time: r.time}
		if c.series().Unit == result.Microseconds {
			points[i].Time = max(r.time, legible)
		}
	}
	c.spikes, c.steps = stats.Shape(points, leastChange)
}

// timeOf turns a value of a row into the microseconds of one message or call, or 0 if it is no such thing.
func (c *curve) timeOf(p *result.Point, value float64) float64 {
	switch s := c.series(); {
	case value <= 0:
		return 0
	case s.Unit == result.Microseconds:
		return value
	case s.Unit == result.MegabytesPerSecond:
		return float64(p.Bytes) * float64(max(s.Params.Pairs, 1)) / value
	}
	return 0
}

// messagesPerIteration is how many times a row's time goes into one turn of the benchmark's loop.
func (c *curve) messagesPerIteration() float64 {
	const osuWindow = 64
	s := c.series()
	window := float64(s.Params.Window)
	if window <= 0 {
		window = osuWindow
	}
	switch {
	case s.Benchmark == "bibw":
		return 2 * window
	case s.Unit == result.MegabytesPerSecond:
		return window
	case c.isPairwise():
		return 2
	}
	return 1
}

var (
	pairwise = regexp.MustCompile(`^(?:latency|multi_lat|bw|bibw|mbw_mr|pingpong|pingping|sendrecv|uniband|biband)$`)
	// A table that has lost its title may be of a collective.
	collective = regexp.MustCompile(`^(?:|barrier|bcast|(?:all)?(?:gather|scatter|toall|reduce)(?:[vw]|_scatter|_scatter_block)?)$`)
)

// isPairwise reports whether each rank exchanges plain messages with a partner.
func (c *curve) isPairwise() bool {
	s := c.series()
	return pairwise.MatchString(s.Benchmark) || s.Benchmark == "" && s.Unit == result.MegabytesPerSecond
}

// smallMessage is the most bytes whose copying costs next to nothing beside a message's fixed cost.
const smallMessage = 256

// smallRows returns the rows that show the fixed cost of a message. There are none where a
// row also times something else: threads, a GPU, computing, or the synchronising of one-sided calls.
func (c *curve) smallRows() []row {
	s := c.series()
	if s.Params.Buffers == result.DeviceBuffers || !c.isPairwise() && !collective.MatchString(s.Benchmark) {
		return nil
	}
	if end := slices.IndexFunc(c.rows, func(r row) bool { return r.Bytes > smallMessage }); end >= 0 {
		return c.rows[:end]
	}
	return c.rows
}

// floor returns the fastest of the small rows, if there is one. Noise only adds time, so it is the truest.
func (c *curve) floor() (row, bool) {
	rows := c.smallRows()
	// The smallest rows of a slow bandwidth table are rounded to one digit.
	if c.series().Unit == result.MegabytesPerSecond {
		rows = slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.Value < 0.1 })
	}
	if len(rows) == 0 {
		return row{}, false
	}
	return slices.MinFunc(rows, func(a, b row) int { return cmp.Compare(a.time, b.time) }), true
}

// hasSamples reports whether single iterations were recorded, and not only each row's mean.
func (c *curve) hasSamples() bool { return len(c.series().Points[0].Samples) > 0 }

func (c *curve) name() string { return "the " + strings.TrimLeft(c.series().Benchmark+" table", " ") }

// show gives a row as its table does, as in "0.31 us at 8 B".
func (c *curve) show(r row) string {
	figure := words.Time(r.time)
	if s := c.series(); s.Unit == result.MegabytesPerSecond {
		figure = fmt.Sprintf("%.2f MB/s", c.timeOf(r.Point, r.time)) // the conversion is its own inverse
	}
	if r.Bytes == 0 {
		return figure
	}
	return figure + " at " + words.Bytes(r.Bytes)
}

// cite says where rows were read.
func (c *curve) cite(rows ...row) string {
	var lines []int
	for _, r := range rows {
		if r.Origin.Line > 0 {
			lines = append(lines, r.Origin.Line)
		}
	}
	if lines == nil {
		return c.file
	}
	return c.file + ":" + listNumbers(lines)
}

// eachCurve makes a source of a judge of one curve. Findings that share a
// severity and a fix become one, so that a log of many tables gives a short report.
func eachCurve(judge func(*curve) (Finding, bool)) source {
	return func(p *Pass) (findings []Finding) {
		var others []int
		for _, c := range p.curves {
			f, found := judge(c)
			if !found {
				continue
			}
			if i := slices.IndexFunc(findings, func(g Finding) bool { return g.Severity == f.Severity && g.Fix == f.Fix }); i >= 0 {
				findings[i].Evidence = append(findings[i].Evidence, f.Evidence[0])
				others[i]++
			} else {
				findings, others = append(findings, f), append(others, 0)
			}
		}
		for i, n := range others {
			if n > 0 {
				findings[i].Summary += fmt.Sprintf(" The like shows in %s.", words.Count(n, "more table"))
			}
		}
		return findings
	}
}

func hasCurves(p *Pass) bool { return len(p.curves) > 0 }
