package chart

import (
	"flag"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/osubench/analysis/exhibit"
)

var gallery = flag.String("gallery", "", "write the pictures into this folder, to look at")

var (
	sizeAxis    = exhibit.Axis{Label: "Message size", Unit: exhibit.Bytes, Log: true}
	latencyAxis = exhibit.Axis{Label: "Latency", Unit: exhibit.Microseconds, Log: true}
	rateAxis    = exhibit.Axis{Label: "Bandwidth", Unit: exhibit.MegabytesPerSecond, Log: true}
)

func curve(name string, floor float64) exhibit.Series {
	s := exhibit.Series{Name: name}
	for size := 0.0; size <= 4<<20; size = max(2*size, 1) {
		y := floor + size/9000
		s.Points = append(s.Points, exhibit.Point{X: size, Y: y, Low: y * 0.85, High: y * 1.2, Flagged: size == 4096 && floor < 0.3})
	}
	return s
}

func bySize(y exhibit.Axis, series ...exhibit.Series) *exhibit.Lines {
	return &exhibit.Lines{X: sizeAxis, Panels: []exhibit.Panel{{Y: y, Series: series, Flag: "spike"}}}
}

func points(xys ...float64) (s exhibit.Series) {
	for i := 0; i < len(xys); i += 2 {
		s.Points = append(s.Points, exhibit.Point{X: xys[i], Y: xys[i+1]})
	}
	return s
}

func names(format string, n int) (all []string) {
	for i := range n {
		all = append(all, fmt.Sprintf(format, i))
	}
	return all
}

// links has one slow pair of hosts.
func links(format string, n int, value exhibit.Axis) *exhibit.Matrix {
	hosts := names(format, n)
	m := &exhibit.Matrix{Rows: exhibit.Axis{Label: "From", Names: hosts}, Columns: exhibit.Axis{Label: "To", Names: hosts}, Value: value}
	for i := range n {
		m.Cells = append(m.Cells, make([]float64, n))
		for j := range n {
			m.Cells[i][j] = 1200 + float64(i*j%97)
		}
		m.Cells[i][i] = math.NaN()
	}
	m.Cells[n/3][n-1], m.Flagged = 9000, [][2]int{{n / 3, n - 1}}
	if value.Unit.IsRate() {
		m.Cells[n/3][n-1] = 90
	}
	return m
}

func oddCases() map[string]exhibit.Exhibit {
	random := rand.New(rand.NewPCG(1, 2))
	var many []exhibit.Series
	for i := range 20 {
		many = append(many, curve(fmt.Sprintf("run-%d.json", i), 0.2*math.Pow(1.3, float64(i))))
	}
	var samples []float64
	var long, history exhibit.Series
	for i := range 200_000 {
		v := 0.3 * math.Exp(random.ExpFloat64()/3)
		samples, long.Points = append(samples, v), append(long.Points, exhibit.Point{X: float64(i) / 1e5, Y: v, Flagged: v > 8})
	}
	for i := range 60 {
		history.Points = append(history.Points, exhibit.Point{X: float64(i), Y: 1 + float64(i/40)/5 + random.Float64()/30, Flagged: i == 40})
	}
	seats := &exhibit.Seats{Sockets: make([][]exhibit.Tile, 2)}
	for cpu := range 256 {
		seats.Sockets[cpu/128] = append(seats.Sockets[cpu/128], exhibit.Tile{CPU: cpu, Ranks: fmt.Sprint(cpu)})
	}
	seats.Sockets[1][126].Ranks, seats.Sockets[1][126].Doubled, seats.Sockets[1][127].Ranks = "254,255", true, ""
	ratio := exhibit.Axis{Label: "New against base", Unit: exhibit.Times, Log: true}
	return map[string]exhibit.Exhibit{
		"two series":  bySize(latencyAxis, curve("shm.json", 0.2), curve("tcp.json", 6)),
		"many series": bySize(latencyAxis, many...),
		"one row":     bySize(latencyAxis, points(0, 0.4)),
		"zeros":       bySize(rateAxis, points(1, 0, 2, 0, 4, 0.01, 8, math.NaN(), 1000, 2.5, 65536, 14000, 1e5, math.Inf(1))),
		"all zero":    bySize(rateAxis, points(1, 0, 2, 0)),
		"odd names":   bySize(latencyAxis, curve("節点-1 né\x1b\n$x^2$", 0.2), curve(strings.Repeat("/a/long/path", 40), 1)),
		"two panels": &exhibit.Lines{X: exhibit.Axis{Label: "Time", Unit: exhibit.Seconds}, Marks: []exhibit.Mark{{At: 1.2, Label: "checkpoint"}}, Panels: []exhibit.Panel{
			{Y: latencyAxis, Series: []exhibit.Series{long}, Flag: "stall"},
			{Y: exhibit.Axis{Label: "Throughput", Unit: exhibit.MessagesPerSecond}, Series: []exhibit.Series{points(0, 2e6, 1, 2.1e6, 1.2, 0, 2, 1.9e6)}},
		}},
		"history": &exhibit.Lines{X: exhibit.Axis{Label: "Result", Names: names("nightly-build-%03d.json", 60)}, Panels: []exhibit.Panel{
			{Y: ratio, Series: []exhibit.Series{history}, Flag: "change", Levels: []exhibit.Mark{{At: 1}, {At: 1.05, Label: "threshold"}}},
		}},
		"distribution": &exhibit.Histogram{X: latencyAxis, Values: samples, Marks: []exhibit.Mark{{At: 0.38, Label: "median"}, {At: 1.4, Label: "99th percentile"}}},
		"one value":    &exhibit.Histogram{X: latencyAxis, Values: []float64{3, 3, math.NaN()}},
		"256 seats":    seats,
		"4 hosts":      links("node%d", 4, latencyAxis),
		"24 hosts":     links("compute-node-of-a-long-name-%02d.cluster.example", 24, rateAxis),
		"256 ranks":    links("%d", 256, latencyAxis),
		"1024 hosts":   links("cn%04d", 1024, rateAxis),
	}
}

func count(picture image.Image, colour color.NRGBA) (n int) {
	pixels := picture.(*image.RGBA).Pix
	for i := 0; i < len(pixels); i += 4 {
		if pixels[i] == colour.R && pixels[i+1] == colour.G && pixels[i+2] == colour.B {
			n++
		}
	}
	return n
}

func TestOddCasesDraw(t *testing.T) {
	for name, e := range oddCases() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e.Head().Title = name
			picture, want := Draw(e), colours[0]
			switch e.(type) {
			case *exhibit.Matrix, *exhibit.Seats:
				want = alarm
			}
			if count(picture, want) < 20 {
				t.Errorf("the data's colour %v is not in the picture", want)
			}
			if edge := picture.Bounds().Inset(4); count(picture, white)-countIn(picture, edge) != area(picture.Bounds())-area(edge) {
				t.Error("something runs off the picture")
			}
			if *gallery != "" {
				save(t, filepath.Join(*gallery, strings.ReplaceAll(name, " ", "-")+".png"), picture)
			}
		})
	}
}

func TestAnyFiguresDraw(t *testing.T) {
	figures := []float64{0, 1, math.Nextafter(1, 2), -3, 0.01, 4096, 1e18, 1e18 + 256, 1e99, 1e-320, math.MaxFloat64, math.Inf(-1), math.NaN()}
	units := []exhibit.Unit{exhibit.Count, exhibit.Bytes, exhibit.Seconds, exhibit.MegabytesPerSecond}
	random := rand.New(rand.NewPCG(3, 4))
	figure := func() float64 { return figures[random.IntN(len(figures))] }
	axis := func() exhibit.Axis {
		return exhibit.Axis{Unit: units[random.IntN(len(units))], Log: random.IntN(2) == 0}
	}
	for range 5000 {
		values := []float64{figure(), figure()}
		s := newScale(axis(), values)
		s.layOut(plotWidth, true)
		for _, v := range values {
			if at := s.position(v); drawable(v) && !(s.from <= at && at <= s.to && s.from < s.to) {
				t.Fatalf("%v is not on the scale of %v: %+v", v, values, s)
			}
		}
	}
	exhibits := []exhibit.Exhibit{&exhibit.Lines{}, &exhibit.Lines{Panels: make([]exhibit.Panel, 2)}, &exhibit.Matrix{}, &exhibit.Histogram{}, &exhibit.Seats{}}
	for range 15 {
		series := exhibit.Series{Points: []exhibit.Point{{X: figure(), Y: figure(), Low: figure(), High: figure()}, {X: figure(), Y: figure()}}}
		marks := []exhibit.Mark{{At: figure(), Label: "mark"}}
		exhibits = append(exhibits,
			&exhibit.Lines{X: axis(), Marks: marks, Panels: []exhibit.Panel{{Y: axis(), Series: []exhibit.Series{series}, Levels: marks}}},
			&exhibit.Histogram{X: axis(), Values: []float64{figure(), figure()}, Marks: marks},
			&exhibit.Matrix{Value: axis(), Cells: [][]float64{{figure(), figure()}, {}}, Flagged: [][2]int{{5, 0}}})
	}
	for _, e := range exhibits {
		e.Head().Title = "Title"
		if count(Draw(e), ink) == 0 {
			t.Errorf("nothing is drawn of %+v", e)
		}
	}
}

func TestSizesReadAsBytesAndZeroHasAPlace(t *testing.T) {
	s := newScale(sizeAxis, []float64{0, 1, 1 << 20})
	s.layOut(plotWidth, true)
	var labels []string
	for _, tick := range s.ticks {
		labels = append(labels, tick.Label)
	}
	if got, want := strings.Join(labels, ","), "0 B,1 B,4 B,16 B,64 B,256 B,1 KiB,4 KiB,16 KiB,64 KiB,256 KiB,1 MiB"; got != want {
		t.Errorf("the ticks are %s, want %s", got, want)
	}
}

func TestThinningKeepsExtremesAndFlags(t *testing.T) {
	series := exhibit.Series{Points: make([]exhibit.Point, 100_000)}
	for i := range series.Points {
		series.Points[i] = exhibit.Point{X: float64(i), Y: float64(10 + i%7)}
	}
	series.Points[501].Y, series.Points[502].Y, series.Points[503].Flagged = 99, 1, true
	kept := thin(series, newScale(exhibit.Axis{}, []float64{0, 100_000}))
	for _, p := range series.Points[501:504] {
		if !slices.Contains(kept, p) || len(kept) > 1500 {
			t.Errorf("%d points are kept, and %+v should be among a few", len(kept), p)
		}
	}
}

func TestThinnedScatterKeepsItsMiddle(t *testing.T) {
	series := exhibit.Series{Scattered: true}
	for i := range 100_000 {
		series.Points = append(series.Points, exhibit.Point{X: float64(i), Y: float64(i % 7)})
	}
	kept := thin(series, newScale(exhibit.Axis{}, []float64{0, 100_000}))
	if len(kept) > 12_000 || !slices.ContainsFunc(kept, func(p exhibit.Point) bool { return p.Y == 3 }) {
		t.Errorf("the %d points kept are too many, or only extremes", len(kept))
	}
}

func area(r image.Rectangle) int { return r.Dx() * r.Dy() }

func countIn(picture image.Image, r image.Rectangle) (n int) {
	rgba := picture.(*image.RGBA)
	for y := r.Min.Y; y < r.Max.Y; y++ {
		n += count(&image.RGBA{Pix: rgba.Pix[rgba.PixOffset(r.Min.X, y):rgba.PixOffset(r.Max.X, y)]}, white)
	}
	return n
}

func save(t *testing.T, path string, picture image.Image) {
	f, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = f.Close() }()
	if err := png.Encode(f, picture); err != nil {
		t.Fatal(err)
	}
}
