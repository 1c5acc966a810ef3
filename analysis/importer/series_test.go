package importer

import (
	"bytes"
	"reflect"
	"testing"
)

func TestCuttingOutSamplesChangesNothingElse(t *testing.T) {
	const path = "../../testdata/results/version-1.json"
	runs, err := ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	whole, brief := runs[0], readCleanResult(path, new(bytes.Buffer))
	if brief == nil || len(whole.Launches[0].Series[0].Points[0].Samples) == 0 || len(brief.Launches[0].Series[0].Points[0].Samples) > 0 {
		t.Fatalf("want samples in the whole file only, got %+v", brief)
	}
	if dropDetail(whole) != dropDetail(brief) || !reflect.DeepEqual(whole, brief) {
		t.Errorf("read %+v, want %+v", brief, whole)
	}
}
