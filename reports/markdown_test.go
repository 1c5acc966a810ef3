package reports

import (
	"bytes"
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldhtml "github.com/yuin/goldmark/renderer/html"
	"pgregory.net/rapid"

	"example.com/osubench/analysis"
	"example.com/osubench/analysis/exhibit"
)

// reportSaying has text in every place that a user's words can reach.
func reportSaying(text string) *analysis.Report {
	r := reportOf(analysis.Finding{Summary: text, Fix: text, Evidence: slices.Repeat([]string{text}, 6)})
	heading, names := exhibit.Heading{Title: text, Caption: text}, exhibit.Axis{Label: text, Names: []string{text}}
	table := exhibit.Table{Heading: heading, Columns: []exhibit.Column{{Name: text}, {Name: "n", Numeric: true}}, Rows: [][]string{{text, "1"}}}
	detail := table
	detail.Detail = true
	r.Verdict, r.Assumptions, r.Exhibits = text, []string{text}, []exhibit.Exhibit{
		&table, &detail, &exhibit.Histogram{Heading: heading, X: exhibit.Axis{Label: text}, Values: []float64{1, 2}},
		&exhibit.Matrix{Heading: heading, Rows: names, Columns: names, Cells: [][]float64{{1}}},
		&exhibit.Matrix{Heading: heading, Rows: names, Columns: names, Cells: [][]float64{make([]float64, 100)}, Flagged: [][2]int{{0, 0}}},
	}
	return r
}

var (
	markup = rapid.Custom(func(t *rapid.T) string {
		pieces := strings.Fields("a b 1 12. - + = _ __ * ** ` ``` ~~ | \\ [ ] ( ) ! # > < <b> </details> <!-- &amp; . : , ' / % www. http://a.b a@b.c 節点")
		pieces = append(pieces, " ", " ", " ", "\n", "\x1b[2J", strings.Repeat("long", 7))
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 8).Draw(t, "pieces"), "")
	}).Filter(func(s string) bool { return strings.Trim(s, " -+=") != "" })
	anyTag = regexp.MustCompile(`<(/?\w+)[^>]*>`)
)

// rendered returns the elements of a report in HTML, but for code spans, and its text.
func rendered(t *testing.T, r *analysis.Report, pictures links) (tags []string, text string) {
	var page bytes.Buffer
	converter := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(goldhtml.WithUnsafe()))
	if err := converter.Convert([]byte(markdown(r, pictures)), &page); err != nil {
		t.Fatal(err)
	}
	for _, match := range anyTag.FindAllStringSubmatch(page.String(), -1) {
		if !strings.HasSuffix(match[1], "code") {
			tags = append(tags, match[1])
		}
	}
	return tags, html.UnescapeString(anyTag.ReplaceAllString(page.String(), ""))
}

func TestUsersTextNeverBecomesMarkup(t *testing.T) {
	for seed := range 400 {
		text := markup.Example(seed)
		r, tame := reportSaying(text), reportSaying("word")
		var pictures, tamePictures links
		if seed%2 == 0 {
			pictures, tamePictures = namePictures(r.Exhibits), namePictures(tame.Exhibits)
		}
		tags, shown := rendered(t, r, pictures)
		wantTags, tameShown := rendered(t, tame, tamePictures)
		if !slices.Equal(tags, wantTags) {
			t.Fatalf("with %q the elements are\n%v, want\n%v", text, tags, wantTags)
		}
		// Four of the places abridge a long name.
		if want := strings.Join(strings.Fields(Plain(text)), " "); strings.Count(shown, want) < strings.Count(tameShown, "word")-4 {
			t.Fatalf("%q is changed in:\n%s", want, shown)
		}
	}
}

func TestHugeReportFitsAComment(t *testing.T) {
	text := strings.Repeat("<a> word ", 700)
	r := reportSaying(text)
	r.Findings[0].Evidence = slices.Repeat([]string{text}, 30)
	r.Findings = slices.Repeat(r.Findings, 30)
	r.Exhibits[0].(*exhibit.Table).Rows = slices.Repeat([][]string{{"a", "1"}}, 100_000)
	r.Exhibits = slices.Repeat(r.Exhibits, 10)
	got := markdown(r, namePictures(r.Exhibits))
	if len(got) > 65_000 || strings.Count(got, "<details>") != strings.Count(got, "</details>") {
		t.Errorf("the report has %d bytes, or is cut inside a fold", len(got))
	}
	for _, want := range []string{"more findings.", "more rows.", "left out for length", "Assumed"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing", want)
		}
	}
}
