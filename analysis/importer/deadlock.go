package importer

import (
	"regexp"
	"strings"

	"example.com/osubench/benchmarks/result"
)

// standstills are the first lines of our runtime's reports. One that an escaped line break follows is a result file's failure.
var standstills = []logPattern{
	logs(result.ToolOsubench, result.Deadlock, result.DeadlockText, `(?:$|[^\\])`),
	logs(result.ToolOsubench, result.Standstill, "every rank has been waiting for a while", ``),
}

var waitLine = regexp.MustCompile(`\b(?:ranks? [\d,-]+ waits? in .*|and \d+ more ranks)`)

// maxWaitLines allows for the longest report, with other ranks' output in between.
const maxWaitLines = 64

// readDeadlocks reads the first report of each kind, with the lines that say who waits.
func readDeadlocks(t text) ([]*result.Run, error) {
	var messages []result.Message
	for _, p := range standstills {
		found := p.find(t)
		if len(found) == 0 {
			continue
		}
		m := p.message(t, found[0])
		m.Count = len(found)
		for l := range t.lines() {
			if l.number > m.Origin.Line+maxWaitLines || len(found) > 1 && l.number == found[1].number {
				break
			}
			if l.number > m.Origin.Line {
				if wait := waitLine.FindString(l.raw[:min(len(l.raw), maxLogLine)]); wait != "" {
					m.Waits = append(m.Waits, strings.ToValidUTF8(strings.TrimSpace(wait), ""))
				}
			}
		}
		messages = append(messages, m)
	}
	return runOfMessages(messages), nil
}
