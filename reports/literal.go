package reports

import (
	"html"
	"regexp"
	"strings"
)

var (
	// An inert word is letters and figures, as in "1.20x", "95%", "8-256", "MB/s" or "osu_bw", with a sentence's
	// punctuation around it. A dot is inert only before a digit, since GitHub makes a link of "www.b".
	inertWord = regexp.MustCompile(`^(?:\(?[+-]?[\pL\pN]+(?:[',/=+_-][\pL\pN]+|\.\pN[\pL\pN]*)*['%-]?\)?[.,:;?]*|[!=%/+-]|\.{3})$`)
	// At the start of a line these open a list or a rule.
	listMarker = regexp.MustCompile(`^(?:\d+[.)]|[=+-])$`)
	// GitHub links these to issues, and a dot after www starts an address.
	reference = regexp.MustCompile(`(?i)\bgh-\d|www\.`)
	backticks = regexp.MustCompile("`+")
)

// literal puts each word that could be markup in a code span. Backslashes would
// not do: GitHub makes links, mentions and emoji of escaped text too.
func literal(text string) string {
	return quoteWords(text, func(code string) string {
		fence := fenceFor(code)
		if fence != "`" {
			code = " " + code + " "
		}
		return fence + code + fence
	})
}

// literalHTML is [literal] for the inside of an HTML element, where markdown is not read.
func literalHTML(text string) string {
	return quoteWords(text, func(code string) string { return "<code>" + html.EscapeString(code) + "</code>" })
}

func quoteWords(text string, quote func(code string) string) string {
	words := strings.Fields(Plain(text))
	for i, word := range words {
		opensList := i == 0 && (len(words) > 1 || len(word) > 1) && listMarker.MatchString(word)
		if inertWord.MatchString(word) && !reference.MatchString(word) && !opensList {
			continue
		}
		// The sentence's punctuation and parentheses stay outside.
		code, before := strings.TrimRight(word, ".,:;"), ""
		if strings.HasPrefix(code, "(") {
			code, before = code[1:], "("
		}
		if !strings.Contains(code, "(") {
			code = strings.TrimSuffix(code, ")")
		}
		if code == "" {
			code, before = word, ""
		}
		words[i] = before + quote(code) + word[len(before)+len(code):]
	}
	return strings.Join(words, " ")
}

// fenceFor returns a run of backticks that is longer than any in text.
func fenceFor(text string) string {
	fence := "`"
	for _, run := range backticks.FindAllString(text, -1) {
		fence = max(fence, run+"`")
	}
	return fence
}

var notAlt = regexp.MustCompile(`[^\pL\pN,.:%()/-]+`)

// altText keeps the words of a picture's title, and nothing that could end its brackets.
func altText(title string) string { return strings.TrimSpace(notAlt.ReplaceAllString(title, " ")) }

// clip cuts text to so many characters.
func clip(text string, runes int) string {
	for i := range text {
		if runes--; runes < 0 {
			return text[:i] + " ..."
		}
	}
	return text
}
