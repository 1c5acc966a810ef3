package analysis

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/perf/benchmath"

	"example.com/osubench/analysis/exhibit"
	"example.com/osubench/analysis/reading"
	"example.com/osubench/benchmarks/result"
	"example.com/osubench/internal/words"
)

// A log may hold thousands of tables. These bound the benchmarks that get a picture, and the lines on one.
const maxBenchmarksDrawn, maxCurvesDrawn = 16, 12

// addCurves gives each benchmark a picture against size, with a line for each of its tables, and their rows.
func (g *gallery) addCurves(curves []*curve) {
	faults := map[*curve]map[int]string{}
	var faulty, sound []*curve
	for _, c := range curves {
		if faults[c] = c.faultsBySize(); len(faults[c]) > 0 {
			faulty = append(faulty, c)
		} else if c.measurements[0].launch.Variant == nil || len(c.rows) > 1 { // the placement matrix says the same better
			sound = append(sound, c)
		}
	}
	var groups [][]*curve
	index := map[reading.Table]int{}
	for _, c := range slices.Concat(faulty, sound) {
		key := reading.Table{Benchmark: c.series().Benchmark, Unit: c.series().Unit}
		if _, known := index[key]; !known {
			index[key], groups = len(groups), append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], c)
	}
	for i, group := range groups[:min(len(groups), maxBenchmarksDrawn)] {
		picture, table := showCurves(group[:min(len(group), maxCurvesDrawn)], faults)
		picture.Caption += notShown(len(group)-maxCurvesDrawn, "table")
		if i == maxBenchmarksDrawn-1 {
			picture.Caption += notShown(len(groups)-maxBenchmarksDrawn, "benchmark")
		}
		g.add(len(faults[group[0]]) > 0, picture, table)
	}
}

// faultsBySize names the spikes and the cliff that the findings report.
func (c *curve) faultsBySize() map[int]string {
	faults := map[int]string{}
	for _, s := range c.notableSpikes() {
		for _, r := range c.rows[s.First : s.Last+1] {
			faults[r.Bytes] = "spike"
		}
	}
	if step, found := c.cliff(); found {
		faults[c.rows[step.To].Bytes] = "cliff"
	}
	return faults
}

// showCurves draws tables of one benchmark.
func showCurves(curves []*curve, faults map[*curve]map[int]string) (*exhibit.Lines, *exhibit.Table) {
	first := curves[0].series()
	y := exhibit.Axis{Label: "Latency", Unit: exhibit.Unit(first.Unit), Log: true}
	switch first.Unit {
	case result.MegabytesPerSecond:
		y.Label = "Bandwidth"
	case result.MessagesPerSecond:
		y.Label = "Message rate"
	case result.Microseconds:
	}
	subject := cmp.Or(first.Benchmark, "untitled table")
	table := &exhibit.Table{
		Heading: exhibit.Heading{Title: "Rows of " + subject, Caption: "Figures are in " + string(first.Unit) + ".", Detail: true},
		Columns: []exhibit.Column{{Name: "Size", Numeric: true}},
	}
	panel, rows, kinds := exhibit.Panel{Y: y}, map[int][]string{}, map[string]bool{}
	repeated := false
	for i, name := range curveNames(curves) {
		c, series := curves[i], exhibit.Series{Name: name, Points: curves[i].medians()}
		for j, p := range series.Points {
			size := int(p.X)
			if rows[size] == nil {
				rows[size] = append([]string{words.Bytes(size)}, make([]string, len(curves))...)
			}
			if rows[size][i+1] = figureCell(p); faults[c][size] != "" {
				series.Points[j].Flagged, kinds[faults[c][size]] = true, true
				rows[size][i+1] += ", " + faults[c][size]
			}
		}
		panel.Series, table.Columns = append(panel.Series, series), append(table.Columns, exhibit.Column{Name: name, Numeric: true})
		repeated = repeated || len(c.measurements) > 1
	}
	for _, size := range slices.Sorted(maps.Keys(rows)) {
		table.Rows = append(table.Rows, rows[size])
	}
	panel.Flag = strings.Join(slices.Sorted(maps.Keys(kinds)), " or ")
	title := y.Label + " against size"
	if !strings.EqualFold(subject, y.Label) {
		title += ": " + subject
	}
	caption := "Lower is better."
	if y.Unit.IsRate() {
		caption = "Higher is better."
	}
	if repeated {
		const interval = "its 95% interval, or with fewer than 6 launches their range."
		caption += " A line is the median over launches, and the band shows " + interval
		table.Caption += " Each is the median over launches, with " + interval
	}
	return &exhibit.Lines{
		Heading: exhibit.Heading{Title: title, Caption: caption},
		X:       exhibit.Axis{Label: "Message size", Unit: exhibit.Bytes, Log: true}, Panels: []exhibit.Panel{panel},
	}, table
}

func figureCell(p exhibit.Point) string {
	text := fmt.Sprintf("%.2f", p.Y)
	if p.Low < p.High {
		text += fmt.Sprintf(" (%.2f-%.2f)", p.Low, p.High)
	}
	return text
}

// curveNames gives each curve its file and settings, and its line if those do not tell it from another.
func curveNames(curves []*curve) []string {
	names, uses := make([]string, len(curves)), map[string]int{}
	for i, c := range curves {
		names[i] = c.file + c.settingsNote()
		uses[names[i]]++
	}
	for i, c := range curves {
		if line := c.series().Points[0].Origin.Line; line > 0 && uses[names[i]] > 1 {
			names[i] = c.file + ":" + strconv.Itoa(line) + c.settingsNote()
		}
	}
	return names
}

// settingsNote is empty, or as in " (4 ranks, window 8)".
func (c *curve) settingsNote() string {
	rows := reading.Of(&result.Launch{Series: []result.Series{*c.series()}, Variant: c.measurements[0].launch.Variant})
	if len(rows) == 0 || rows[0].Row.Settings == "" {
		return ""
	}
	return " (" + rows[0].Row.Settings + ")"
}

// medians has a point for every size that the table prints, zeros too.
func (c *curve) medians() (points []exhibit.Point) {
	values := map[int][]float64{}
	for _, m := range c.measurements {
		for _, p := range m.Points {
			values[p.Bytes] = append(values[p.Bytes], p.Value)
		}
	}
	for _, size := range slices.Sorted(maps.Keys(values)) {
		points = append(points, medianPoint(float64(size), values[size]))
	}
	return points
}

// medianPoint has the median of values with its 95% interval, or with their range if they are too few for one.
func medianPoint(x float64, values []float64) exhibit.Point {
	s := benchmath.AssumeNothing.Summary(benchmath.NewSample(slices.Clone(values), &benchmath.DefaultThresholds), 0.95)
	return exhibit.Point{X: x, Y: s.Center, Low: max(s.Lo, slices.Min(values)), High: min(s.Hi, slices.Max(values))}
}
