package importer

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"example.com/osubench/benchmarks/result"
	"example.com/osubench/runtime/topo"
)

// MVAPICH2 prints a table of bindings, and osubench the same rows alone:
//
//	-------------CPU AFFINITY-------------
//	MV2_CPU_BINDING_POLICY    : hybrid      (2.3: settings, then a rule)
//	--------------------------------------
//	RANK: 0  CPU_SET:    0  68; NUMA: 0  Socket: 0
//	-------------------------------------
//
// A table names no hosts, and two tables may be of two hosts or two jobs, so
// each becomes a run of its own.

// ShowBindingVariable is kept in [result.Source.Env] when the text gives its
// value. Above 1, a table holds the ranks of every host and not only the first.
const ShowBindingVariable = "MV2_SHOW_CPU_BINDING"

var (
	tableHeader  = regexp.MustCompile(`-\s*CPU\s+AFFINITY\s*-`)
	planHeader   = regexp.MustCompile(`^#\s*\d+\s+packages?,.*\sCPUs?\s+\(([^)]*)\)`)
	osubenchNote = regexp.MustCompile(`^#.*\bosubench\b`)
	showBinding  = regexp.MustCompile(ShowBindingVariable + `\s*[=: ]\s*["']?(\d)`)
	// A row may follow any prefix, and be followed by labelled fields or a remark.
	rankRow = regexp.MustCompile(`\bRANK:\s*(\d{1,9})\s+CPU_SET:([\d\s,-]*?)(\s*;.*|\s+(?:[A-Za-z]\w*\s*[:=]|[#(]|<-).*)?$`)
	// rowStart is a line that can only have been a row, wherever it stands.
	rowStart    = regexp.MustCompile(`^RANK\b.{0,16}\bCPU_|^RANK:\s*\d+\s+(?:C|CP|CPU)$|^\S{0,8}\s*\d+\s+CPU_SET:`)
	numbersOnly = regexp.MustCompile(`^\d[\d\s]*$`)
)

// narrowestWrap is the fewest columns at which mail or a terminal breaks a line.
const narrowestWrap = 36

type rankTableReader struct {
	file string
	runs []*result.Run
	// open is the table that rows are added to, or nil between tables.
	open *rankTable
	// adjoining says that the last line with content was part of the open table.
	adjoining bool
	// mayContinue says that numbers below the last row can be the rest of it.
	mayContinue bool
	rows        int
	env         map[string]string
	byOsubench  bool
	// masks lets ranks with the same CPUs share one set.
	masks map[string]topo.CPUSet
}

type rankTable struct {
	source result.Source
	hosts  []result.Host
	ranks  []result.Rank
	listed map[int]bool
}

func readRankTables(t text) ([]*result.Run, error) {
	if !strings.Contains(t.content, "CPU") {
		return nil, nil
	}
	r := rankTableReader{file: t.name, masks: map[string]topo.CPUSet{}}
	for l := range t.lines() {
		if !r.adjoining && !l.mentions("RANK", "CPU", "---", "osubench") {
			continue
		}
		if err := r.readLine(l); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", t.name, l.number, err)
		}
	}
	r.closeTable()
	for _, run := range r.runs {
		if run.Source.Tool == "" && r.byOsubench {
			run.Source.Tool = result.ToolOsubench
		}
	}
	return r.runs, nil
}

func (r *rankTableReader) readLine(l line) error {
	if len(l.raw) > maxRowBytes {
		r.adjoining = false
		if l.mentions("CPU_SET:") {
			return errLongLine
		}
		return nil
	}
	body := l.body()
	if body == "" {
		return nil
	}
	adjoining, hasRows := r.adjoining, r.open != nil && len(r.open.ranks) > 0
	r.adjoining = false
	if l.mentions("CPU_SET") {
		if row := rankRow.FindStringSubmatch(body); row != nil && strings.Count(body, "CPU_SET") == 1 {
			// Outside MVAPICH2's rules, a program's own output follows the rows.
			r.mayContinue = len(l.raw) >= narrowestWrap || r.open != nil && r.open.source.Tool == result.ToolMVAPICH2
			return r.addRow(row[1], row[2], l.number)
		}
	}
	switch {
	case rowStart.MatchString(body), adjoining && (strings.HasPrefix(body, "RANK:") || l.mentions("CPU_SET:")):
		return fmt.Errorf(`damaged binding line %.60q; make it read like "RANK:3  CPU_SET: 2 30", or remove it`, body)
	case tableHeader.MatchString(body):
		r.openTable(result.ToolMVAPICH2, nil)
	case planHeader.MatchString(body):
		allowed, err := parseRowCPUs(planHeader.FindStringSubmatch(body)[1])
		if err != nil {
			return err
		}
		r.openTable(result.ToolOsubench, []result.Host{{Allowed: allowed}})
	case hasRows && strings.Trim(body, "-") == "" && adjoining:
		r.closeTable()
	case hasRows && adjoining && r.mayContinue && numbersOnly.MatchString(body):
		return r.continueRow(body)
	case osubenchNote.MatchString(body):
		r.byOsubench = true
	case showBinding.MatchString(body):
		r.env = map[string]string{ShowBindingVariable: showBinding.FindStringSubmatch(body)[1]}
	}
	return nil
}

func (r *rankTableReader) openTable(tool string, hosts []result.Host) {
	r.closeTable()
	r.open = &rankTable{source: result.Source{Tool: tool, Env: r.env}, hosts: hosts, listed: map[int]bool{}}
	r.adjoining = true
}

func (r *rankTableReader) closeTable() {
	if t := r.open; t != nil && len(t.ranks) > 0 {
		r.runs = append(r.runs, &result.Run{Source: t.source, Hosts: t.hosts, Launches: []result.Launch{{Ranks: t.ranks}}})
	}
	r.open = nil
}

func (r *rankTableReader) addRow(number, list string, lineNumber int) error {
	if r.rows++; r.rows > maxRanks {
		return errManyLines
	}
	rank, err := strconv.Atoi(number)
	if err != nil {
		return err
	}
	cpus, known := r.masks[list]
	if !known {
		if cpus, err = parseRowCPUs(list); err != nil {
			return fmt.Errorf("rank %d: %w", rank, err)
		}
		r.masks[list] = cpus
	}
	// Without headers, a rank seen again is the only sign of a new table.
	if r.open == nil || r.open.listed[rank] {
		r.openTable("", nil)
	}
	r.open.listed[rank] = true
	r.open.ranks = append(r.open.ranks, result.Rank{Rank: rank, CPUs: cpus, Origin: result.Origin{File: r.file, Line: lineNumber}})
	r.adjoining = true
	return nil
}

// continueRow adds the CPUs of a wrapped row. CPUs are printed in rising order,
// so numbers that do not rise are some other output.
func (r *rankTableReader) continueRow(list string) error {
	last := &r.open.ranks[len(r.open.ranks)-1]
	more, err := parseRowCPUs(list)
	if err != nil {
		return fmt.Errorf("rank %d, continued: %w", last.Rank, err)
	}
	if sofar := last.CPUs.List(); more.List()[0] > sofar[len(sofar)-1] {
		last.CPUs = last.CPUs.Union(more)
		r.adjoining = true
	}
	return nil
}

// parseRowCPUs reads a list of at least one CPU, separated by spaces or commas.
func parseRowCPUs(list string) (topo.CPUSet, error) {
	fields := strings.Fields(strings.ReplaceAll(list, ",", " "))
	// MVAPICH2 pads CPUs to 3 columns (4 from version 2.3) with nothing between
	// them, so numbers that fill their columns run together: " 99100101".
	for _, width := range []int{3, 4} {
		if columns := risingColumns(strings.TrimPrefix(list, " "), width); len(columns) > len(fields) {
			fields = columns
			break
		}
	}
	return parseList(strings.Join(fields, ","))
}

// risingColumns cuts list into right-aligned rising numbers of the given width, or returns nil.
func risingColumns(list string, width int) []string {
	if len(list)%width != 0 {
		return nil
	}
	var columns []string
	for previous := -1; list != ""; list = list[width:] {
		column := strings.TrimLeft(list[:width], " ")
		cpu, err := strconv.Atoi(column)
		if err != nil || cpu <= previous || column != strconv.Itoa(cpu) {
			return nil
		}
		columns, previous = append(columns, column), cpu
	}
	return columns
}
