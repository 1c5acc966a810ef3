package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"example.com/osubench/analysis/exhibit"
	"example.com/osubench/analysis/stats"
	"example.com/osubench/analysis/variance"
)

func showVariance(p *Pass) (exhibits []exhibit.Exhibit) {
	for _, j := range p.repeatedJobs() {
		if parting := j.Study().MostTelling(); parting != nil && (j.Files > 1 || parting.Factor.Kind != variance.File) {
			exhibits = append(exhibits, plotLaunches(*parting), tabulateLaunches(*parting))
		}
	}
	return exhibits
}

func tabulateLaunches(p variance.Parting) *exhibit.Table {
	const mostUnfolded = 12
	t := &exhibit.Table{
		Heading: exhibit.Heading{Title: fmt.Sprintf("Launches by %s: %s", p.Factor, p.Measure), Detail: len(p.Factor.Levels) > mostUnfolded},
		Columns: []exhibit.Column{
			{Name: "Group"}, {Name: "Launches", Numeric: true}, {Name: "Best", Numeric: true}, {Name: "Median", Numeric: true}, {Name: "Worst", Numeric: true},
		},
	}
	if p.Least < p.Most {
		t.Caption = "A launch's figure is its geometric mean over these sizes."
	}
	for _, g := range p.Groups() {
		t.Rows = append(t.Rows, []string{
			levelName(p.Factor, g.Number), strconv.Itoa(len(g.Costs)),
			p.Table.ShowCost(slices.Min(g.Costs)), p.Table.ShowCost(stats.Median(g.Costs)), p.Table.ShowCost(slices.Max(g.Costs)),
		})
	}
	return t
}

// plotLaunches gives the slowest few groups a colour each.
func plotLaunches(p variance.Parting) *exhibit.Lines {
	const colours = 6
	groups := p.Groups()
	slices.SortStableFunc(groups, func(a, b variance.Group) int { return cmp.Compare(stats.Median(b.Costs), stats.Median(a.Costs)) })
	panel, seriesOf := exhibit.Panel{Y: p.Table.Axis()}, make([]int, len(groups))
	for i, g := range groups {
		seriesOf[g.Number] = min(i, colours-1)
		if i < colours {
			panel.Series = append(panel.Series, exhibit.Series{Name: levelName(p.Factor, g.Number), Scattered: true})
		} else {
			panel.Series[colours-1].Name = "the rest"
		}
	}
	for i, group := range p.Factor.Grouping {
		s := &panel.Series[seriesOf[group]]
		s.Points = append(s.Points, exhibit.Point{X: float64(i + 1), Y: p.Table.FigureOf(p.Costs[i])})
	}
	return &exhibit.Lines{
		Heading: exhibit.Heading{Title: "Each launch: " + p.String(), Caption: fmt.Sprintf("The colour tells %s.", p.Factor)},
		X:       exhibit.Axis{Label: "Launch, in order"},
		Panels:  []exhibit.Panel{panel},
	}
}
