package importer

import (
	"encoding/json"
	"fmt"
	"strings"

	"example.com/osubench/benchmarks/result"
	"example.com/osubench/runtime/timeline"
)

// readTrace reads the ranks' reports at the end of a timeline. They cover the whole run, and its events only the end of it.
func readTrace(t text) ([]*result.Run, error) {
	_, tail, found := strings.Cut(t.content, `"`+timeline.ReportsKey+`"`)
	if !found {
		if strings.Contains(t.content, `"traceEvents"`) && strings.Contains(t.content, `"rank 0 on `) {
			return nil, fmt.Errorf("%s: the timeline lacks its closing summary, so it is cut short or from an earlier osubench; record it again with --trace", t.name)
		}
		return nil, nil
	}
	var list strings.Builder
	for l := range (text{content: tail}).lines() {
		list.WriteString(l.body())
	}
	var reports []timeline.Report
	if err := json.NewDecoder(strings.NewReader(strings.TrimLeft(list.String(), ": "))).Decode(&reports); err != nil {
		return nil, fmt.Errorf("%s: the timeline's closing summary is cut short or damaged: %w", t.name, err)
	}
	if len(reports) == 0 {
		return nil, fmt.Errorf("%s: the timeline is empty; only a program on osubench's runtime records one", t.name)
	}
	var launch result.Launch
	for _, report := range reports {
		launch.Ranks = append(launch.Ranks, result.NewRank(report))
	}
	run := &result.Run{Source: result.Source{Tool: result.ToolOsubench}, Launches: []result.Launch{launch}}
	if err := adoptRanks(run, t.name); err != nil {
		return nil, fmt.Errorf("%s: %w", t.name, err)
	}
	return []*result.Run{run}, nil
}
