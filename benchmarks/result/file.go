package result

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

const (
	formatName = "osubench-result"
	// FormatVersion rises when a field changes meaning or goes away. Adding one does not raise it.
	FormatVersion = 1
)

// EnvFolder names a folder in which osubench adds a result file for each job that it starts.
const EnvFolder = "OSUBENCH_RESULTS"

type header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

type file struct {
	header
	*Run
}

// ErrNotResult is returned by [Decode] for JSON of some other kind.
var ErrNotResult = errors.New("not an osubench result file")

// Encode writes run as a result file.
func Encode(w io.Writer, run *Run) error {
	return json.NewEncoder(w).Encode(file{header{formatName, FormatVersion}, run})
}

// Decode reads a result file of this or any earlier version.
func Decode(data []byte) (*Run, error) {
	f := file{Run: new(Run)}
	// A field of the wrong type does not stop decoding, so the header is known even then.
	err := json.Unmarshal(data, &f)
	var syntax *json.SyntaxError
	switch {
	case errors.As(err, &syntax):
		return nil, fmt.Errorf("the JSON is cut short or damaged at byte %d: %w", syntax.Offset, err)
	case f.Format != formatName:
		return nil, ErrNotResult
	case f.Version > FormatVersion:
		return nil, fmt.Errorf("the file has format version %d and this build reads up to %d; upgrade it", f.Version, FormatVersion)
	case err != nil:
		return nil, fmt.Errorf("damaged result file: %w", err)
	case f.Version < 1:
		return nil, errors.New("the result file has no format version")
	}
	return f.Run, nil
}
