package exhibit

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Name returns what stands for the whole number i on the axis.
func (a Axis) Name(i int) string {
	if i >= 0 && i < len(a.Names) {
		return a.Names[i]
	}
	return strconv.Itoa(i)
}

// Abridged returns a with its names cut to the part in which they differ, if any has more than so many
// characters. Cutting them one by one could make all the hosts of a cluster read the same.
func (a Axis) Abridged(length int) Axis {
	if len(a.Names) < 2 || !slices.ContainsFunc(a.Names, func(name string) bool { return utf8.RuneCountInString(name) > length }) {
		return a
	}
	pieces, shortest, longest := make([][]string, len(a.Names)), len(a.Names[0]), 0
	for i, name := range a.Names {
		pieces[i] = splitName(name)
		shortest, longest = min(shortest, len(pieces[i])), max(longest, utf8.RuneCountInString(name))
	}
	shared := func(piece func([]string) string) bool {
		return !slices.ContainsFunc(pieces, func(p []string) bool { return piece(p) != piece(pieces[0]) })
	}
	// The end goes whole, being a domain or an extension. Of the start, as little goes as will do.
	head, tail := 0, 0
	for ; tail < shortest-1 && shared(func(p []string) string { return p[len(p)-1-tail] }); tail++ {
		longest -= utf8.RuneCountInString(pieces[0][len(pieces[0])-1-tail])
	}
	for ; longest+2*len(cut) > length && head+tail < shortest-1 && shared(func(p []string) string { return p[head] }); head++ {
		longest -= utf8.RuneCountInString(pieces[0][head])
	}
	a.Names = make([]string, len(pieces))
	for i, p := range pieces {
		a.Names[i] = strings.Join(p[head:len(p)-tail], "")
		if head > 0 {
			a.Names[i] = cut + strings.TrimLeft(a.Names[i], "-./ ")
		}
		if tail > 0 {
			a.Names[i] += cut
		}
	}
	return a
}

const cut = ".."

// splitName parts a name into its words and what is between them.
func splitName(name string) (pieces []string) {
	for name != "" {
		end := strings.IndexFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		if end < 0 {
			end = len(name)
		} else if end == 0 {
			_, end = utf8.DecodeRuneInString(name)
		}
		pieces, name = append(pieces, name[:end]), name[end:]
	}
	return pieces
}
