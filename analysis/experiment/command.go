package experiment

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"example.com/osubench/runtime/topo"
)

// A change is what is done to a run.
type change struct {
	// variables are set wherever the job might get them from. An empty value unsets.
	variables map[string]string
	edits     []edit
	// masks has the CPUs to keep ranks on, by their numbers.
	masks map[int]topo.CPUSet
}

// An edit changes the words of one simple command in place. It may make a word [dropped], and write files with save.
type edit func(words []string, save func(text string) string)

// dropped stands for a word that was taken out. No real word can hold it.
const dropped = "\x00"

func merge(changes ...change) change {
	all := change{variables: map[string]string{}}
	for _, c := range changes {
		maps.Copy(all.variables, c.variables)
		all.edits = append(all.edits, c.edits...)
		if c.masks != nil {
			all.masks = c.masks
		}
	}
	return all
}

// A rewriter applies a change to a command line and to the shell scripts that it names.
// The user's files stay as they are: the command gets copies in folder.
type rewriter struct {
	edits  []edit
	folder string
	// done describes each edit that found something to change.
	done []string
	err  error
}

// apply returns the changed command, and what the user would have to do to get it.
func (c change) apply(argv []string, folder string) (*exec.Cmd, []string, error) {
	r := rewriter{edits: slices.Clone(c.edits), folder: folder}
	env, names := os.Environ(), slices.Sorted(maps.Keys(c.variables))
	for _, name := range names {
		r.edits = append(r.edits, assign(name, c.variables[name]))
	}
	words := slices.Clone(argv)
	for i := range words {
		if takesShellText(argv[:i]) {
			words[i] = r.script(words[i], "the command", 0)
		}
	}
	r.command(words, "the command", 0)
	words = slices.DeleteFunc(words, func(word string) bool { return word == dropped })

	edited := len(r.done) > 0
	for _, name := range names {
		value, was := c.variables[name], os.Getenv(name)
		env = slices.DeleteFunc(env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
		if value != "" {
			env = append(env, name+"="+value)
		}
		switch {
		case value == "" && was != "":
			r.done = append(r.done, "unset "+name)
		case value != was && (was != "" || !edited):
			r.done = append(r.done, "set "+name+"="+value)
		}
	}
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Env = env
	return cmd, r.done, r.err
}

// command edits words, which were found in a place.
func (r *rewriter) command(words []string, place string, depth int) {
	for _, edit := range r.edits {
		before := slices.Clone(words)
		if edit(words, r.save); !slices.Equal(before, words) {
			r.done = append(r.done, describeEdit(before, words, place))
		}
	}
	const deepest = 3 // scripts within scripts
	for i := 0; i < len(words) && depth < deepest; i++ {
		caller := ""
		if i > 0 {
			caller = words[i-1]
		}
		if mayRunNext(words[:i]) {
			words[i] = r.standIn(words[i], caller, depth)
		}
	}
}

// describeEdit quotes the changed words and their flag, and no others: a command may hold secrets.
func describeEdit(before, after []string, place string) string {
	var old, current []string
	for i := range before {
		isTheirFlag := i+1 < len(before) && before[i+1] != after[i+1] && after[i+1] != dropped && !strings.Contains(before[i+1], "=")
		if before[i] == after[i] && !isTheirFlag {
			continue
		}
		if old = append(old, before[i]); after[i] != dropped && !strings.HasPrefix(after[i], unused) {
			current = append(current, after[i])
		}
	}
	if len(current) == 0 {
		return fmt.Sprintf("remove %q from %s", strings.Join(old, " "), place)
	}
	return fmt.Sprintf("replace %q with %q in %s", strings.Join(old, " "), strings.Join(current, " "), place)
}

// save writes a file that only this user can read, and returns its path.
func (r *rewriter) save(text string) string {
	entries, _ := os.ReadDir(r.folder)
	path := filepath.Join(r.folder, fmt.Sprint("copy-", len(entries)))
	if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
		r.err = err
	}
	return path
}

// setFlag gives the flags that match name the value that update makes of theirs, or drops them if that is empty.
func setFlag(words []string, name *regexp.Regexp, update func(value string) string) {
	for i, word := range words {
		flag, value, attached := strings.Cut(word, "=")
		switch {
		case !name.MatchString(flag):
		case attached:
			if words[i] = flag + "=" + update(value); words[i] == flag+"=" {
				words[i] = dropped
			}
		case i+1 < len(words):
			if words[i+1] = update(words[i+1]); words[i+1] == "" {
				words[i], words[i+1] = dropped, dropped
			}
		}
	}
}

// flagNamed matches any of the names, which have | between them, after one dash or two.
func flagNamed(names string) *regexp.Regexp { return regexp.MustCompile(`^--?(?:` + names + `)$`) }

func always(value string) func(string) string { return func(string) string { return value } }

// unused goes before the name of a variable to unset it, since "export" and "-x" still need a word.
const unused = "UNUSED_"

var envFlag, mcaFlag = flagNamed("g?env"), flagNamed("[go]?mca")

// assign changes a variable wherever a command sets it: by name, or by a launcher's flag.
func assign(name, value string) edit {
	parameter, isMCA := strings.CutPrefix(name, "OMPI_MCA_")
	return func(words []string, _ func(string) string) {
		if flag := osubenchFlagFor[name]; flag != nil {
			setFlag(osubenchFlags(words), flag, always(value))
		}
		for i, word := range words {
			hasValue := i > 0 && i+1 < len(words)
			switch {
			case strings.HasPrefix(word, name+"="):
				// A word with spaces is a whole command, as for sh -c or ssh, which must be neither lost nor quoted
				// in a report. Only a checkpoint folder has spaces of its own, and that change is never reported.
				if strings.ContainsAny(word, " \t\n") && (name != envCheckpoint || takesShellText(words[:i])) {
					continue
				}
				if words[i] = name + "=" + value; value == "" {
					words[i] = unused + words[i]
				}
			case hasValue && (word == name && envFlag.MatchString(words[i-1]) || isMCA && word == parameter && mcaFlag.MatchString(words[i-1])):
				if words[i+1] = value; value == "" {
					words[i-1], words[i], words[i+1] = dropped, dropped, dropped
				}
			}
		}
	}
}
