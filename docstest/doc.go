// Package docstest runs the commands of README.md and docs/ with the built binaries.
//
// The sh and console blocks of a page run in order in one bash, with pipefail, in a
// scratch folder that holds copies of cmd, examples and testdata. A command must
// exit with 0, unless a comment on its line, or on the lines below it, says otherwise:
//
//	diagnose binding slow.json      # exits 1, and prints: duplicate-binding
//	diagnose latency.txt            # exits 0 or 1
//	osubench latency -m 8
//	# prints: shared memory
//
// All that follows "prints:" must be in the command's output or errors, though lines
// may break anywhere. Write "exits 0 or 1" where a busy machine could add a finding.
// In a console block a command follows "$ ", and must print the lines below it.
//
// A block that needs a cluster or another MPI comes after the line
//
//	<!-- not run: the reason -->
//
// Its osubench and diagnose commands are only parsed, by the real binaries, so a
// flag that does not exist still fails. So are the examples in --help, and the
// commands in `code spans` that have no placeholder such as FILE, and end with no flag.
//
// Add a new page to the list in pages_test.go, which can also shorten a slow command.
package docstest
