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
	if err := writers[f.format](os.Stdout, report); err != nil {
		return err
	}
	if err := f.writeFolder(report); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	if report.Problems() > 0 {
		return errProblems
	}
	return nil
}

func (f *flags) writeFolder(report *analysis.Report) error {
	if f.out == "" {
		return nil
	}
	if err := reports.WriteFolder(f.out, report); err != nil {
		return err
	}
	// Standard output holds nothing but the report where a program may read it.
	w, gap := os.Stderr, ""
	if f.format == "table" {
		w, gap = os.Stdout, "\n"
	}
	_, err := fmt.Fprintf(w, "%sWrote %s\n", gap, reports.Plain(filepath.Join(f.out, reports.MarkdownName)))
	return err
}
