package reports

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/olekukonko/tablewriter/pkg/twwidth"

	"example.com/osubench/analysis"
	"example.com/osubench/analysis/exhibit"
)

const terminalWidth = 100

// A style is the parameter of an ANSI graphics code.
type style string

const (
	bold   style = "1"
	red    style = "1;31"
	green  style = "1;32"
	yellow style = "1;33"
)

var severityStyles = map[analysis.Severity]style{analysis.Error: red, analysis.Warning: yellow, analysis.Info: bold}

type terminal struct {
	strings.Builder
	colour bool
}

// Terminal writes r in at most 100 columns, with the verdict first.
func Terminal(w io.Writer, r *analysis.Report, colour bool) error {
	t := &terminal{colour: colour}
	t.heading(verdictStyle(r), verdict(r))
	t.paragraph("", whatWasRead(r))
	findings := shownFindings(r)
	if len(findings) > 0 {
		t.WriteString("\n")
		if err := t.table(overview(findings)); err != nil {
			return err
		}
	}
	t.layouts(r)
	// Evidence and fixes stay outside the table, so that they can be copied without its borders.
	for i, f := range findings {
		t.list(severityStyles[f.Severity], list{fmt.Sprintf("%d. %s", i+1, f.ID), f.Evidence})
		t.paragraph("  Fix: ", f.Fix)
	}
	for _, e := range r.Exhibits {
		if err := t.exhibit(e); err != nil {
			return err
		}
	}
	for _, l := range closingLists(r) {
		t.list(bold, l)
	}
	_, err := io.WriteString(w, t.String())
	return err
}

func verdictStyle(r *analysis.Report) style {
	switch {
	case r.Problems() > 0:
		return severityStyles[r.Findings[0].Severity]
	case len(r.Checked) == 0:
		return yellow
	}
	return green
}

func overview(findings []analysis.Finding) *exhibit.Table {
	table := &exhibit.Table{Columns: []exhibit.Column{{Name: "#"}, {Name: "Finding"}, {Name: "Severity"}, {Name: "Confidence"}, {Name: "Summary"}}}
	for i, f := range findings {
		table.Rows = append(table.Rows, []string{strconv.Itoa(i + 1), f.ID, string(f.Severity), string(f.Confidence), f.Summary})
	}
	return table
}

// exhibit writes e if it is a table or a matrix, and no detail.
func (t *terminal) exhibit(e exhibit.Exhibit) error {
	table, _ := e.(*exhibit.Table)
	matrix, _ := e.(*exhibit.Matrix)
	if e.Head().Detail || table == nil && matrix == nil {
		return nil
	}
	t.WriteString("\n")
	t.heading(bold, e.Head().Title)
	if matrix != nil {
		table = asTable(matrix)
	}
	if table == nil {
		lines, key := shadedGrid(matrix, t.paint)
		t.WriteString(strings.Join(lines, "\n") + "\n")
		t.paragraph("", matrix.Caption+" "+key)
		return nil
	}
	if err := t.table(table); err != nil {
		return err
	}
	t.paragraph("", table.Caption)
	return nil
}

func (t *terminal) list(s style, l list) {
	t.WriteString("\n")
	t.heading(s, l.title)
	for _, item := range abridge(l.items, maxItems) {
		t.paragraph("  - ", item)
	}
}

func (t *terminal) heading(s style, text string) {
	for _, line := range wrap(Plain(text), terminalWidth) {
		t.WriteString(t.paint(s, line) + "\n")
	}
}

func (t *terminal) paint(s style, text string) string {
	if !t.colour {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

func (t *terminal) layouts(r *analysis.Report) {
	drawn, note := drawings(r, t.paint)
	for _, d := range drawn {
		t.WriteString("\n")
		t.heading(bold, d.title)
		t.WriteString(strings.Join(d.lines, "\n") + "\n")
	}
	if len(drawn) > 0 {
		t.WriteString("\n")
		t.paragraph("", legend+" "+note)
	}
}

// paragraph writes text, if there is any, after label and with a hanging indent.
func (t *terminal) paragraph(label, text string) {
	if text == "" {
		return
	}
	indent := strings.Repeat(" ", len(label))
	for _, line := range wrap(Plain(text), terminalWidth-len(label)) {
		t.WriteString(label + line + "\n")
		label = indent
		// An indent would split the word when a shell joins the lines.
		if strings.HasSuffix(line, `\`) {
			label = ""
		}
	}
}

// wrap breaks text into lines of at most width columns. A longer word is broken
// with a backslash, so that a setting still works when pasted into a shell.
func wrap(text string, width int) []string {
	var lines []string
	line := ""
	for word := range strings.FieldsSeq(text) {
		if line != "" && twwidth.Width(line+" "+word) <= width {
			line += " " + word
			continue
		}
		if line != "" {
			lines, line = append(lines, line), ""
		}
		tooLong := twwidth.Width(word) > width
		for _, r := range word {
			if tooLong && twwidth.Width(line+string(r)) >= width {
				lines, line = append(lines, line+`\`), ""
			}
			line += string(r)
		}
	}
	return append(lines, line)
}
