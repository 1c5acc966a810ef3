package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/term"

	"example.com/osubench/analysis"
	"example.com/osubench/reports"
)

var writers = map[string]func(io.Writer, *analysis.Report) error{
	"table":    func(w io.Writer, r *analysis.Report) error { return reports.Terminal(w, r, wantsColour()) },
	"markdown": reports.Markdown,
	"json":     reports.JSON,
}

func wantsColour() bool {
	return term.IsTerminal(int(os.Stdout.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// checkOutput finds out before a long run that its report could not be written.
func (f *flags) checkOutput() error {
	if writers[f.format] == nil {
		return fmt.Errorf("unknown format %q; type --format table, markdown or json", f.format)
	}
	if f.out == "" {
		return nil
	}
	if err := reports.CheckFolder(f.out); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	return nil
}

// publish writes the report, and returns errProblems if it holds any.
func (f *flags) publish(report *analysis.Report) error {
	// The folder comes first, since a closed pipe ends the process. If it fails, the report is still printed.
	var folderErr error
	if f.out != "" {
		folderErr = reports.WriteFolder(f.out, report)
	}
	if err := writers[f.format](os.Stdout, report); err != nil {
		return err
	}
	if folderErr != nil {
		return fmt.Errorf("--out: %w", folderErr)
	}
	f.announceFolder()
	if report.Problems() > 0 {
		return errProblems
	}
	return nil
}

// announceFolder keeps off standard output where a program may read that.
func (f *flags) announceFolder() {
	note := "Wrote " + reports.Plain(filepath.Join(f.out, reports.MarkdownName))
	switch {
	case f.out == "":
	case f.format == "table":
		fmt.Println("\n" + note)
	default:
		fmt.Fprintln(os.Stderr, note)
	}
}
