package experiment

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	envCheckpoint = "OSUBENCH_CHECKPOINT"
	envAlgorithm  = "OSUBENCH_ALGORITHM"
	envCopy       = "OSUBENCH_COPY"
	envShm        = "OSUBENCH_SHM"
)

var (
	// osubenchFlagFor has the flags that override variables.
	osubenchFlagFor = map[string]*regexp.Regexp{
		envCheckpoint: flagNamed("checkpoint"), envAlgorithm: flagNamed("algorithm"), envShm: flagNamed("shm"),
	}
	jsonFlag, traceFlag = flagNamed("json"), flagNamed("trace")
	valuelessFlag       = flagNamed("restart|show-binding|.*=.*")
)

// osubenchFlags returns the part of a command that osubench reads. The flags of a program that it runs are that program's.
func osubenchFlags(words []string) []string {
	at := slices.IndexFunc(words, func(word string) bool {
		name := strings.ToLower(filepath.Base(word))
		return !strings.Contains(word, "=") && (strings.Contains(name, "osubench") || strings.HasPrefix(name, "osu_"))
	})
	if at < 0 {
		return nil
	}
	words = words[at+1:]
	if len(words) == 0 || words[0] != "run" {
		return words
	}
	end := 1
	for end < len(words) && words[end] != "--" && (words[end] == dropped || strings.HasPrefix(words[end], "-")) {
		switch flag := words[end]; {
		case flag == dropped || valuelessFlag.MatchString(flag):
			end++
		case envFlag.MatchString(flag) && end+1 < len(words) && !strings.Contains(words[end+1], "="):
			end += 3
		default:
			end += 2
		}
	}
	return words[:min(end, len(words))]
}

// divert sends the files that osubench would write to folder. Every run then starts
// afresh and does the same writing, and the user's checkpoints and results stay as they are.
func divert(folder string) change {
	checkpoints := filepath.Join(folder, "checkpoints")
	c := change{edits: []edit{assign(envCheckpoint, checkpoints), func(words []string, _ func(string) string) {
		setFlag(osubenchFlags(words), jsonFlag, always(filepath.Join(folder, "result.json")))
		setFlag(osubenchFlags(words), traceFlag, always(filepath.Join(folder, "trace.json")))
	}}}
	if os.Getenv(envCheckpoint) != "" {
		c.variables = map[string]string{envCheckpoint: checkpoints}
	}
	return c
}

// checkDiverted objects to a rank whose checkpoints [divert] did not reach.
func checkDiverted(variables map[string]string, folder string) error {
	if theirs := variables[envCheckpoint]; theirs != "" && !strings.HasPrefix(theirs, folder) {
		return fmt.Errorf("the job was stopped, since reruns would resume from the checkpoints in %s and replace them; "+
			"give --checkpoint on the command line, where it can be pointed elsewhere, or leave it out", theirs)
	}
	return nil
}
