package experiment

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// maxScript is the size above which a file is not taken for a wrapper.
const maxScript = 256 << 10

var (
	// shellToken matches a comment, a continued line, a word, or what ends a simple command.
	// It need not be a shell's parser: an edit that goes wrong fails the changed run or the check of its effect.
	shellToken = regexp.MustCompile(`#.*|\\\n|((?:"(?:\\.|[^"\\])*"|'[^']*'|\$\(+[^)]*\)+|\\.|[^\s;&|()<>'"\\])+)|([\n;&|()])`)
	shebang    = regexp.MustCompile(`^#! *(\S*(?:/|/env +)(?:ba|da|k|z)?sh\b.*)`)
	shellName  = regexp.MustCompile(`(?:^|/)(?:ba|da|k|z)?sh$`)
	shellCall  = regexp.MustCompile(`(?:^|[/ ])(?:ba|da|k|z)?sh(?: [-+]\w*o \w+| [-+][\w-]+)* -\w*c$`)
	plainWord  = regexp.MustCompile(`^[\w@%+=:,./^-]+$`)
	unquote    = strings.NewReplacer(`"`, "", `'`, "")
)

func isShell(word string) bool { return shellName.MatchString(word) }

// takesShellText reports whether the word after these is text for a shell, as after sh -e -c.
func takesShellText(words []string) bool {
	return len(words) > 1 && strings.HasSuffix(words[len(words)-1], "c") && shellCall.MatchString(strings.Join(words, " "))
}

// quote leaves the name of an assignment outside the quotes, where a shell looks for it.
func quote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	name := word[:strings.Index(word, "=")+1]
	if !plainWord.MatchString(name) {
		name = ""
	}
	return name + "'" + strings.ReplaceAll(word[len(name):], "'", `'\''`) + "'"
}

// script edits each simple command of a shell's text, and leaves all else as it is.
func (r *rewriter) script(text, place string, depth int) string {
	var out strings.Builder
	var words []string
	var spans [][]int
	copied := 0
	endCommand := func() {
		before := slices.Clone(words)
		r.command(words, place, depth)
		for i, word := range words {
			if word == before[i] {
				continue
			}
			out.WriteString(text[copied:spans[i][0]])
			if copied = spans[i][1]; word != dropped {
				out.WriteString(quote(word))
			}
		}
		words, spans = nil, nil
	}
	for _, at := range shellToken.FindAllStringSubmatchIndex(text, -1) {
		switch isWord, isEnd := at[2] >= 0, at[4] >= 0; {
		case isWord:
			words, spans = append(words, unquote.Replace(text[at[0]:at[1]])), append(spans, at)
		case isEnd:
			endCommand()
		}
	}
	endCommand()
	return out.String() + text[copied:]
}

var (
	preamble = regexp.MustCompile(`^(?:\w+=|(?:if|then|else|do|while|until|[!{\x00])$)`)
	starter  = regexp.MustCompile(`(?:^|/)(?:\.|source|exec|env|time|timeout|nice|nohup|stdbuf|taskset|numactl|srun|osubench)$`)
)

// mayRunNext reports whether the word after these may be run. One that is copied or changed must remain the user's file.
func mayRunNext(words []string) bool {
	at := slices.IndexFunc(words, func(word string) bool { return !preamble.MatchString(word) })
	return at < 0 || starter.MatchString(words[at]) || isShell(words[at]) || launcherName.MatchString(words[at])
}

// standIn returns word, or an edited copy's path if word names a shell script that the edits apply to.
// caller is the word before it.
func (r *rewriter) standIn(word, caller string, depth int) string {
	sourced := caller == "." || caller == "source"
	path := word
	if !sourced && !isShell(caller) {
		path, _ = exec.LookPath(word)
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxScript {
		return word
	}
	data, _ := os.ReadFile(path)
	text, shell := string(data), ""
	if isShell(caller) {
		shell = quote(caller)
	} else if line := shebang.FindStringSubmatch(text); line != nil {
		shell = line[1]
	}
	if shell == "" && !sourced {
		return word
	}
	edited := r.script(text, filepath.Base(path), depth+1)
	switch {
	case edited == text:
		return word
	case sourced:
		return r.save(edited)
	}
	// The copy runs under the script's own name, by which it may look for its neighbours.
	edited = strings.NewReplacer("${BASH_SOURCE[0]}", "${0}", "${BASH_SOURCE}", "${0}", "$BASH_SOURCE", "${0}").Replace(edited)
	return r.save(fmt.Sprintf("#!/bin/sh\nexec %s -c %s %s \"$@\"\n", shell, quote(". "+quote(r.save(edited))), quote(path)))
}
