package analysis

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"example.com/osubench/analysis/exhibit"
	"example.com/osubench/benchmarks/result"
	"example.com/osubench/internal/words"
)

// A gallery holds the pictures of the evidence, which serve several detectors at once.
type gallery struct{ faulty, sound []exhibit.Exhibit }

func (g *gallery) add(faulty bool, exhibits ...exhibit.Exhibit) {
	if faulty {
		g.faulty = append(g.faulty, exhibits...)
	} else {
		g.sound = append(g.sound, exhibits...)
	}
}

// illustrate puts the pictures of faults before a report's exhibits, and the others after.
func illustrate(p *Pass, detectors []Detector, r *Report) {
	covers := func(topic Topic) bool {
		return slices.ContainsFunc(detectors, func(d Detector) bool { return d.Topic == topic })
	}
	var g gallery
	if covers(Jitter) || covers(SharedMemory) {
		g.addCurves(p.curves)
	}
	if covers(Jitter) {
		g.addSamples(p.curves)
		g.addNoise(p)
	}
	if covers(Binding) {
		g.addBindings(drawLayouts(p.bindings))
	}
	r.Exhibits = slices.Concat(g.faulty, r.Exhibits, g.sound)
}

// addBindings folds the maps that show no fault, if there is anything else to see.
func (g *gallery) addBindings(layouts []Layout) {
	var last *exhibit.Seats
	for i, l := range layouts[:min(len(layouts), maxLayouts)] {
		// Several files of one host often repeat a binding.
		if slices.ContainsFunc(layouts[:i], func(earlier Layout) bool { return reflect.DeepEqual(earlier, l) }) {
			continue
		}
		seats := &exhibit.Seats{Heading: exhibit.Heading{
			Title:   "Binding map. " + l.Title(),
			Caption: "Each tile has the number of its first CPU, and under it the ranks that can run there; 6x is open to six ranks.",
		}}
		faulty := false
		for _, socket := range l.Sockets {
			tiles := make([]exhibit.Tile, len(socket))
			for j, seat := range socket {
				tiles[j], faulty = seat.Tile(), faulty || seat.Doubled
			}
			seats.Sockets = append(seats.Sockets, tiles)
		}
		seats.Detail = !faulty && len(g.faulty)+len(g.sound) > 0
		g.add(faulty, seats)
		last = seats
	}
	if last != nil {
		last.Caption += " " + NotDrawn(layouts)
	}
}

// addNoise shows what the noise probe lost on each CPU.
func (g *gallery) addNoise(p *Pass) {
	panel, faulty := exhibit.Panel{Y: exhibit.Axis{Label: "Time lost", Unit: "%"}, Levels: []exhibit.Mark{{At: 0}}, Flag: "noisy"}, false
	for _, c := range p.checkups() {
		series := exhibit.Series{Name: c.host.Name, Scattered: true}
		for _, n := range slices.SortedFunc(slices.Values(c.Noise), func(a, b result.Noise) int { return cmp.Compare(a.CPU, b.CPU) }) {
			noisy := n.LostSeconds >= notableLoss*n.Seconds && !c.hasTightQuota()
			series.Points = append(series.Points, exhibit.Point{X: float64(n.CPU), Y: 100 * n.LostSeconds / n.Seconds, Flagged: noisy})
			faulty = faulty || noisy
		}
		if len(series.Points) > 0 {
			panel.Series = append(panel.Series, series)
		}
	}
	if len(panel.Series) > 0 {
		g.add(faulty, &exhibit.Lines{
			Heading: exhibit.Heading{Title: "Noise on each CPU", Caption: "The share of its time that a spinning probe lost to other work."},
			X:       exhibit.Axis{Label: "CPU"}, Panels: []exhibit.Panel{panel},
		})
	}
}

// notShown is a sentence to end a caption, or empty if n is not positive.
func notShown(n int, noun string) string {
	if n <= 0 {
		return ""
	}
	return fmt.Sprintf(" Not drawn: %s; those with a fault come first.", words.Count(n, "more "+noun))
}
