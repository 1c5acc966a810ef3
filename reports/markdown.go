package reports

import (
	"fmt"
	"io"
	"strings"

	"example.com/osubench/analysis"
	"example.com/osubench/analysis/exhibit"
)

const (
	// maxMarkdown is in bytes. GitHub takes a comment of 65,536 characters, and the rest is for the closing lines.
	maxMarkdown = 64_000
	// openEvidence is how many lines of evidence stand outside the fold.
	openEvidence = 3
)

// Markdown writes r as GitHub-flavoured markdown, with the verdict first and no pictures.
func Markdown(w io.Writer, r *analysis.Report) error {
	_, err := io.WriteString(w, markdown(r, nil))
	return err
}

func markdown(r *analysis.Report, pictures links) string {
	var opening, closing, layouts string
	if pictures == nil {
		layouts = layoutBlocks(r)
	}
	// The words may take half of the room. Few reports need a second turn.
	for b := (brevity{maxItems, 4 * maxWord}); b.runes > 0; b = (brevity{max(b.items*2/3, 1), b.runes * 2 / 3}) {
		if opening, closing = b.opening(r), b.closing(r); len(opening)+len(closing) <= (maxMarkdown-len(layouts))/2 {
			break
		}
	}
	opening += layouts
	return opening + exhibitBlocks(r.Exhibits, pictures, maxMarkdown-len(opening)-len(closing)) + closing
}

// A brevity limits the items of a list, and the length of a text.
type brevity struct{ items, runes int }

func (b brevity) text(s string) string { return literal(clip(s, b.runes)) }

func (b brevity) opening(r *analysis.Report) string {
	text := "**" + b.text(verdict(r)) + "**"
	if r.Verdict == "" && r.Problems() > 0 {
		sentence, _, _ := strings.Cut(r.Findings[0].Summary, ". ")
		text += " " + b.text(strings.TrimSuffix(sentence, ".")+".")
	}
	text += "\n" + paragraph(whatWasRead(r))
	findings := shownFindings(r)
	for _, f := range findings[:min(len(findings), b.items)] {
		text += fmt.Sprintf("\n## %s (%s, %s)\n", f.ID, f.Severity, f.Confidence) + paragraph(b.text(f.Summary))
		open := min(len(f.Evidence), openEvidence)
		if len(f.Evidence) == open+1 {
			open++
		}
		text += b.bullets(f.Evidence[:open])
		if f.Fix != "" {
			text += paragraph("**Fix:** " + b.text(f.Fix))
		}
		text += fold("More evidence", b.bullets(f.Evidence[open:]))
	}
	if n := len(findings) - b.items; n > 0 {
		text += paragraph(leftOut(n, "finding"))
	}
	return text
}

func (b brevity) closing(r *analysis.Report) (text string) {
	for _, l := range closingLists(r) {
		text += fold(fmt.Sprintf("%s (%d)", l.title, len(l.items)), b.bullets(l.items))
	}
	return text
}

func (b brevity) bullets(items []string) string {
	var lines []string
	for _, item := range abridge(items, b.items) {
		lines = append(lines, "- "+b.text(item))
	}
	return paragraph(strings.Join(lines, "\n"))
}

// paragraph sets off markup, if there is any, from what is before it.
func paragraph(markup string) string {
	if markup == "" {
		return ""
	}
	return "\n" + markup + "\n"
}

// fold hides body, if there is one, under a summary in HTML.
func fold(summary, body string) string {
	if body == "" {
		return ""
	}
	return "\n<details><summary>" + summary + "</summary>\n" + body + "\n</details>\n"
}

// fenced shows lines as they are. The fence is longer than any run of backticks in them.
func fenced(lines []string) string {
	text := strings.Join(lines, "\n")
	fence := max("```", fenceFor(text))
	return paragraph(fence + "text\n" + text + "\n" + fence)
}

func layoutBlocks(r *analysis.Report) (text string) {
	drawn, note := drawings(r, unpainted)
	for _, d := range drawn {
		text += paragraph(literal(clip(d.title, maxWord))) + fenced(d.lines)
	}
	if len(drawn) > 0 {
		text += paragraph(literal(legend + " " + note))
	}
	return text
}

// exhibitBlocks writes exhibits in at most room bytes, the details last.
func exhibitBlocks(exhibits []exhibit.Exhibit, pictures links, room int) string {
	var b strings.Builder
	omitted := 0
	for _, detail := range []bool{false, true} {
		for _, e := range exhibits {
			if e.Head().Detail != detail {
				continue
			}
			// No table takes all that is left, so that what follows has its turn.
			block := exhibitBlock(e, pictures[e], (room-b.Len())*2/3)
			if b.Len()+len(block) > room || block == "" && pictures != nil {
				omitted++
			} else {
				b.WriteString(block)
			}
		}
	}
	if omitted > 0 {
		b.WriteString(paragraph(fmt.Sprintf("Tables and pictures left out for length: %d.", omitted)))
	}
	return b.String()
}

// exhibitBlock is empty if e needs a picture and has none.
func exhibitBlock(e exhibit.Exhibit, picture string, room int) string {
	title, caption := clip(e.Head().Title, maxWord/4), clip(e.Head().Caption, maxWord)
	var body string
	if picture != "" {
		body = paragraph(fmt.Sprintf("![%s](%s)", altText(title), picture)) + paragraph(literal(caption))
	}
	switch e := e.(type) {
	case *exhibit.Table:
		body = tableBlock(e, room)
	case *exhibit.Matrix:
		switch table := asTable(e); {
		case table != nil && picture != "":
			table.Caption = strings.TrimPrefix(table.Caption, e.Caption)
			body += fold("The figures", tableBlock(table, room))
		case table != nil:
			body = tableBlock(table, room)
		case picture == "":
			lines, key := shadedGrid(e, unpainted)
			body = fenced(lines) + paragraph(literal(caption+" "+key))
		}
	}
	switch {
	case body == "":
		return ""
	case e.Head().Detail:
		return fold(literalHTML(title), body)
	}
	return paragraph("### "+literal(title)) + body
}

// tableBlock writes as many rows as fit in about room bytes.
func tableBlock(t *exhibit.Table, room int) string {
	// No row takes fewer bytes than this.
	rows := cells(t, max(room, 0)/len("|  |\n"))
	var b strings.Builder
	b.WriteString("\n")
	written := 0
	for i, row := range rows {
		if i > 1 && b.Len() > room {
			break
		}
		for _, cell := range row {
			// A pipe ends a cell even inside a code span.
			b.WriteString("| " + strings.ReplaceAll(literal(clip(cell, maxWord)), "|", `\|`) + " ")
		}
		b.WriteString("|\n")
		if written = i; i == 0 {
			b.WriteString(ruleUnder(t.Columns))
		}
	}
	if n := len(t.Rows) - written; n > 0 {
		b.WriteString(paragraph(leftOut(n, "row")))
	}
	return b.String() + paragraph(literal(clip(t.Caption, maxWord)))
}

func ruleUnder(columns []exhibit.Column) (rule string) {
	for _, column := range columns {
		if rule += "|---"; column.Numeric {
			rule += ":"
		}
	}
	return rule + "|\n"
}
