package analysis

import (
	"fmt"
	"slices"

	"example.com/osubench/benchmarks/result"
	"example.com/osubench/internal/words"
)

var validationFailed = Detector{
	Name:    "validation-failed",
	Doc:     "wrong data was received",
	Applies: func(p *Pass) bool { return hasCurves(p) || len(messagesOf(p, result.WrongData)) > 0 },
	Needs: func(p *Pass) string {
		checked := func(c *curve) bool { return c.series().Points[0].Validation != "" }
		if slices.ContainsFunc(p.curves, checked) || len(messagesOf(p, result.WrongData)) > 0 {
			return ""
		}
		return "a run that checks the data it receives: pass -c to the benchmark"
	},
	Run: func(p *Pass) []Finding {
		var evidence []string
		for _, c := range p.curves {
			for _, m := range c.measurements {
				if i := slices.IndexFunc(m.Points, func(p result.Point) bool { return p.Validation == result.Fail }); i >= 0 {
					failed := row{Point: &m.Points[i]}
					evidence = append(evidence, fmt.Sprintf("The row for %s of %s failed (%s).", words.Bytes(failed.Bytes), c.name(), c.cite(failed)))
				}
			}
		}
		for _, m := range messagesOf(p, result.WrongData) {
			evidence = append(evidence, quoteMessage(m))
		}
		if evidence == nil {
			return nil
		}
		return []Finding{{
			Severity: Error, Confidence: Observed, Evidence: slices.Compact(evidence),
			Summary: "The benchmark received wrong data. Trust no result from this library and these settings until the cause is known.",
			Fix: "Run the failing size alone (-m SIZE:SIZE -c), on one host and on two, and with another datatype (-T mpi_int): " +
				"sums of MPI_CHAR can overflow. Report the smallest failing case to the library's makers.",
		}}
	},
}
