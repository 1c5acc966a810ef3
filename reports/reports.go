// Package reports writes an [analysis.Report] for a terminal, as markdown or as
// JSON, or into a folder with pictures. The forms for people shorten what is very
// long; JSON is complete.
package reports

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"example.com/osubench/analysis"
	"example.com/osubench/internal/words"
)

// How much the forms for people show.
const (
	maxItems = 20
	// maxWord leaves a map of 256 ranks whole.
	maxWord = 1000
)

// JSON writes all of r.
func JSON(w io.Writer, r *analysis.Report) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}

// verdict never says more than the checks that ran can support.
func verdict(r *analysis.Report) string {
	switch problems := r.Problems(); {
	case r.Verdict != "":
		return r.Verdict
	case problems > 0:
		var ids []string
		for _, f := range r.Findings[:problems] {
			if !slices.Contains(ids, f.ID) {
				ids = append(ids, f.ID)
			}
		}
		return fmt.Sprintf("%s found: %s.", words.Count(problems, "problem"), strings.Join(ids, ", "))
	case len(r.Checked) == 0:
		return "Nothing could be checked."
	}
	return "No problem found by these checks: " + strings.Join(r.Checked, ", ") + "."
}

// whatWasRead is empty if nothing was.
func whatWasRead(r *analysis.Report) string {
	var read []string
	if r.Read.Ranks > 0 {
		read = append(read, "the binding of "+words.Count(r.Read.Ranks, "rank"))
	}
	if r.Read.Rows > 0 {
		read = append(read, words.Count(r.Read.Rows, "benchmark row"))
	}
	if read == nil {
		return ""
	}
	return "Read " + strings.Join(read, ", and ") + "."
}

// A list is a titled list that follows the findings.
type list struct {
	title string
	items []string
}

func closingLists(r *analysis.Report) []list {
	var notChecked []string
	said := map[string]bool{}
	for _, n := range r.NotChecked {
		needs := n.Needs
		if what, _, hasAdvice := strings.Cut(needs, ": "); hasAdvice && said[needs] {
			needs = what + ", as above"
		}
		said[n.Needs], notChecked = true, append(notChecked, n.ID+" needs "+needs)
	}
	var omitted []string
	for _, f := range r.Findings[len(shownFindings(r)):] {
		omitted = append(omitted, f.ID+": "+f.Summary)
	}
	var seen []string
	if r.Live != nil {
		seen = r.Live.Seen
	}
	lists := []list{{"Further findings", omitted}, {"Seen", seen}, {"Assumed", r.Assumptions}, {"Not checked", notChecked}}
	return slices.DeleteFunc(lists, func(l list) bool { return len(l.items) == 0 })
}

func shownFindings(r *analysis.Report) []analysis.Finding {
	return r.Findings[:min(len(r.Findings), maxItems)]
}

func abridge(items []string, most int) []string {
	if len(items) <= most {
		return items
	}
	return append(items[:most:most], fmt.Sprintf("... and %d more; --format json has them all.", len(items)-most))
}

// Plain shortens very long words, and spells out characters that a terminal
// would obey or hide, such as escapes, line breaks and changes of direction.
func Plain(text string) string {
	words := strings.Split(text, " ")
	for i, word := range words {
		if len(word) > maxWord {
			words[i] = fmt.Sprintf("%.60s... (in full with --format json)", word)
		}
	}
	var b strings.Builder
	for _, r := range strings.Join(words, " ") {
		if strconv.IsPrint(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}
