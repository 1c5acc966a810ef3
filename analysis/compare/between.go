package compare

import (
	"example.com/osubench/analysis"
	"example.com/osubench/analysis/importer"
	"example.com/osubench/analysis/reading"
)

// Differences lists what other than speed differs between two sets of files, the likeliest cause first.
// What varies by row, such as the algorithm, is taken at rows.
func Differences(base, next []importer.File, rows []reading.Row) []analysis.Difference {
	keyed := make([]*row, len(rows))
	for i, key := range rows {
		keyed[i] = &row{key: key}
	}
	return (&comparison{base: Recorded(base), next: Recorded(next)}).differences(keyed)
}
