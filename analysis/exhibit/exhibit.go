// Package exhibit describes the tables and pictures of a report as plain data.
// An analysis says what to show, and package reports how. Texts are unescaped.
package exhibit

// An Exhibit is a [*Table], [*Lines], [*Matrix], [*Histogram] or [*Seats].
type Exhibit interface{ Head() *Heading }

// A Heading introduces an exhibit.
type Heading struct {
	Title string
	// Caption says how to read the exhibit, or what it shows.
	Caption string
	// Detail is folded in markdown, and left off the terminal.
	Detail bool
}

// Head returns h.
func (h *Heading) Head() *Heading { return h }

// A Table has a cell for each of its columns in every row.
type Table struct {
	Heading
	Columns []Column
	Rows    [][]string
}

// A Column of numbers is aligned to the right.
type Column struct {
	Name    string
	Numeric bool
}

// A Unit decides how the numbers of an axis are written.
type Unit string

// The units. A Count has none.
const (
	Count              Unit = ""
	Bytes              Unit = "B"
	Microseconds       Unit = "us"
	Seconds            Unit = "s"
	MegabytesPerSecond Unit = "MB/s"
	MessagesPerSecond  Unit = "messages/s"
	Times              Unit = "x"
)

// An Axis is a quantity and its scale. A logarithmic one may still be given zeros.
type Axis struct {
	Label string
	Unit  Unit
	Log   bool
	// Names, if set, stand for the values 0, 1, 2 and so on.
	Names []string
}

// Lines is a picture of one or more panels, stacked over one horizontal axis.
type Lines struct {
	Heading
	X      Axis
	Panels []Panel
	// Marks are vertical lines through all panels.
	Marks []Mark
}

// A Panel holds series of one quantity.
type Panel struct {
	Y      Axis
	Series []Series
	// Levels are horizontal lines.
	Levels []Mark
	// Flag is the legend's name for flagged points.
	Flag string
}

// A Mark is a labelled value of an axis.
type Mark struct {
	At    float64
	Label string
}

// A Series is a line through its points, which rise in X.
type Series struct {
	Name   string
	Points []Point
	// Scattered leaves out the line.
	Scattered bool
}

// A Point has an interval if Low is below High.
type Point struct {
	X, Y      float64
	Low, High float64
	Flagged   bool
}

// A Matrix is a grid of values. It is drawn on the terminal too.
type Matrix struct {
	Heading
	// Rows and Columns have Names.
	Rows, Columns Axis
	Value         Axis
	// Cells is indexed by row and then column. NaN is an empty cell.
	Cells [][]float64
	// Flagged lists cells by row and column.
	Flagged [][2]int
	// Flag, if set, is the legend's name for flagged cells.
	Flag string
}

// Seats is a map of the cores or CPUs of a host.
type Seats struct {
	Heading
	Sockets [][]Tile
}

// A Tile is a core or a CPU, under the number of its first CPU.
type Tile struct {
	CPU int
	// Ranks is empty if it is idle.
	Ranks   string
	Doubled bool
}

// A Histogram is the distribution of Values.
type Histogram struct {
	Heading
	X      Axis
	Values []float64
	Marks  []Mark
}
