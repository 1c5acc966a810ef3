package reports

import (
	"strings"
	"testing"

	"github.com/olekukonko/tablewriter/pkg/twwidth"

	"example.com/osubench/analysis"
)

func reportOf(f analysis.Finding) *analysis.Report {
	f.ID, f.Severity, f.Confidence = "duplicate-binding", analysis.Warning, analysis.Suspected
	return &analysis.Report{Findings: []analysis.Finding{f}}
}

func onTerminal(t *testing.T, f analysis.Finding, colour bool) string {
	t.Helper()
	var out strings.Builder
	if err := Terminal(&out, reportOf(f), colour); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestTerminalFitsAndKeepsSettingsUsable(t *testing.T) {
	setting := "MV2_CPU_MAPPING=" + strings.Repeat("10:", 127) + "10"
	wide := strings.Repeat("節点", 80)
	out := onTerminal(t, analysis.Finding{Summary: wide, Evidence: []string{wide}, Fix: "set " + setting}, false)
	for line := range strings.Lines(out) {
		if width := twwidth.Width(strings.TrimSuffix(line, "\n")); width > terminalWidth {
			t.Errorf("a line has %d columns: %s", width, line)
		}
	}
	if !strings.Contains(strings.ReplaceAll(out, "\\\n", ""), setting) {
		t.Errorf("a shell would not put the setting back together:\n%s", out)
	}
}

func TestTerminalObeysOnlyItsOwnCodes(t *testing.T) {
	f := analysis.Finding{Summary: "on \x1b[2Jnode\u202e", Evidence: []string{"a\rb"}}
	if out := onTerminal(t, f, false); strings.ContainsAny(out, "\x1b\r\u202e") || !strings.Contains(out, `\x1b[2Jnode\u202e`) {
		t.Errorf("control characters are not spelled out: %q", out)
	}
	if out := onTerminal(t, f, true); !strings.HasPrefix(out, "\x1b[1;33m1 problem") {
		t.Errorf("the verdict is not coloured: %q", out)
	}
}

func TestLongFindingsAreSummarised(t *testing.T) {
	out := onTerminal(t, analysis.Finding{Evidence: make([]string, maxItems+5), Fix: strings.Repeat("1:", maxWord)}, false)
	if !strings.Contains(out, "and 5 more") || len(out) > 2*maxWord {
		t.Errorf("not summarised:\n%s", out)
	}
}

func TestMarkdownKeepsNamesAsText(t *testing.T) {
	for text, want := range map[string]string{
		"on node-1, twice.":       "on node-1, twice.",
		"on <img> and @team.":     "on `<img>` and `@team`.",
		"[a](b) www.b.org":        "`[a](b)` `www.b.org`",
		"1.20x (95%: 8-256) MB/s": "1.20x (95%: 8-256) MB/s",
		"see (a.json), GH-1":      "see (`a.json`), `GH-1`",
		"a`b":                     "`` a`b ``",
		"a\n#":                    "`a\\n#`",
	} {
		if got := literal(text); got != want {
			t.Errorf("literal(%q) = %q, want %q", text, got, want)
		}
	}
}
