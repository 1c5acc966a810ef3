package reading

import (
	"fmt"

	"example.com/osubench/analysis/exhibit"
	"example.com/osubench/benchmarks/result"
	"example.com/osubench/internal/words"
)

// FigureOf turns a cost back into the table's unit.
func (t Table) FigureOf(cost float64) float64 {
	if t.Unit == result.Microseconds {
		return cost
	}
	return 1 / cost
}

// ShowCost writes a cost as the figure that it stands for, as in "0.31 us" or "1570 MB/s".
func (t Table) ShowCost(cost float64) string { return t.Show(t.FigureOf(cost)) }

// Show writes a figure that is in the table's unit.
func (t Table) Show(figure float64) string {
	switch {
	case t.Unit == result.Microseconds:
		return words.Time(figure)
	case figure >= 100:
		return fmt.Sprintf("%.0f %s", figure, t.Unit)
	default:
		return fmt.Sprintf("%.3g %s", figure, t.Unit)
	}
}

// Axis is that of the table's figures.
func (t Table) Axis() exhibit.Axis {
	switch t.Unit {
	case result.Microseconds:
		return exhibit.Axis{Label: "Time", Unit: exhibit.Microseconds}
	case result.MegabytesPerSecond:
		return exhibit.Axis{Label: "Bandwidth", Unit: exhibit.Unit(t.Unit)}
	default:
		return exhibit.Axis{Label: "Rate", Unit: exhibit.Unit(t.Unit)}
	}
}
