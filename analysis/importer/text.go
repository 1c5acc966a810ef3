package importer

import (
	"io"
	"iter"
	"regexp"
	"strings"
	"unicode"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A text is an input with the marks of editors, terminals and mail undone.
// Its lines keep the numbers that they have in the file.
type text struct {
	name    string
	content string
}

var (
	colourCode = regexp.MustCompile(`\x1b(?:\[[0-9;?]*[A-Za-z]|\(B)`)
	linePrefix = regexp.MustCompile(`^(?:\s*(?:` + strings.Join([]string{
		`>`, // mail quoting
		`(?:` + bracketLabel + `)+(?:\s?<std\w+>:|:|\s)`, // Hydra's and Open MPI's labels
		`\d+:\s`,                       // srun --label
		`[a-z][\w.-]*\d[\w.-]* \d+:\s`, // Cray's mpiexec --label
		`(?:\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d[\d:.,+Z-]*`,                                  // ISO time stamps
		`(?:[A-Z][a-z]{2} +){1,2}\d\d? \d\d:\d\d:\d\d(?:(?: [A-Z]{3,4})? (?:19|20)\d\d\b)?:?`, // those of ctime and ts
	}, "|") + `))+`)
)

// A bracketLabel holds a digit, which tells it from Open MPI's picture of a socket.
const bracketLabel = `\[[A-Za-z_.,:@ /+-]*\d[\w.,:@ /+-]*\]`

func readText(name string, r io.Reader, sizeHint int) (text, error) {
	limited := &io.LimitedReader{R: r, N: maxBytes + 1}
	var decoded strings.Builder
	decoded.Grow(sizeHint)
	if _, err := io.Copy(&decoded, transform.NewReader(limited, textunicode.BOMOverride(transform.Nop))); err != nil {
		return text{}, err
	}
	if limited.N == 0 {
		return text{}, errTooLarge
	}
	// Each step copies the content only if it changes something.
	content := strings.Map(plainRune, decoded.String())
	if strings.Contains(content, "\x1b") {
		content = colourCode.ReplaceAllLiteralString(content, "")
	}
	// Beside line feeds, a lone carriage return is a progress bar's and does not count as a line.
	if !strings.Contains(content, "\n") {
		content = strings.ReplaceAll(content, "\r", "\n")
	}
	return text{name, content}, nil
}

// plainRune undoes the spaces, dashes and apostrophes of word processors, and drops invisible marks.
func plainRune(r rune) rune {
	switch {
	case r <= unicode.MaxASCII:
		return r
	case unicode.IsSpace(r):
		return ' '
	case unicode.Is(unicode.Pd, r):
		return '-'
	case r == '’':
		return '\''
	case unicode.Is(unicode.Cf, r):
		return -1
	}
	return r
}

// A line is one line of a text.
type line struct {
	number int
	raw    string
}

func (t text) lines() iter.Seq[line] {
	return func(yield func(line) bool) {
		number := 0
		for raw := range strings.Lines(t.content) {
			number++
			// A progress bar returns the carriage, and the next row is printed over it.
			for part := range strings.SplitAfterSeq(raw, "\r") {
				if isEnd := len(part) < len(raw) && strings.Trim(part, "\r\n") == ""; !isEnd && !yield(line{number, part}) {
					return
				}
			}
		}
	}
}

// mentions reports whether l holds any of words. It is far cheaper than
// [line.body], and lets a format pass over the bulk of a long log.
func (l line) mentions(words ...string) bool {
	for _, word := range words {
		if strings.Contains(l.raw, word) {
			return true
		}
	}
	return false
}

// body returns l as its program printed it: without quoting, rank label, time stamp or outer space.
func (l line) body() string {
	// Every prefix has one of these, and most lines of a long log have none.
	if !strings.ContainsAny(l.raw, ">]:") {
		return strings.TrimSpace(l.raw)
	}
	return strings.TrimSpace(l.raw[len(linePrefix.FindString(l.raw)):])
}
