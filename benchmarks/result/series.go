package result

// A Unit is what the values of a series measure.
type Unit string

// The units. MB is 1,000,000 bytes.
const (
	Microseconds       Unit = "us"
	MegabytesPerSecond Unit = "MB/s"
	MessagesPerSecond  Unit = "messages/s"
)

// A Series is one benchmark's table.
type Series struct {
	Benchmark string  `json:"benchmark"`
	Unit      Unit    `json:"unit"`
	Params    Params  `json:"params,omitzero"`
	Points    []Point `json:"points"`
	// Ranks counts those that took part, where an imported table says so.
	Ranks int `json:"ranks,omitempty"`
}

// Params are the settings that two series must share to be comparable.
type Params struct {
	Datatype string `json:"datatype,omitempty"`
	Buffers  string `json:"buffers,omitempty"`
	Touch    bool   `json:"touch,omitempty"`
	Window   int    `json:"window,omitempty"`
	Pairs    int    `json:"pairs,omitempty"`
	InPlace  bool   `json:"in_place,omitempty"`
	// Options holds any other setting that is not at its default, by the name of its flag.
	Options map[string]string `json:"options,omitempty"`
}

// DeviceBuffers is the [Params.Buffers] of an imported table whose messages were in a GPU's memory.
const DeviceBuffers = "device"

// Flood is the benchmark whose rows have the figures FloodMessages, sent by each sender so far, and FloodSeconds, the time taken.
const (
	Flood         = "flood"
	FloodMessages = "messages"
	FloodSeconds  = "seconds"
)

// The outcomes of checking the data that was received.
const (
	Pass = "pass"
	Fail = "fail"
)

// MaxSamples bounds [Point.Samples].
const MaxSamples = 500

// A Point is one row of a table. Its values are in the unit of the series.
type Point struct {
	Bytes int     `json:"bytes"`
	Value float64 `json:"value"`
	// Figures holds the row's other numbers, such as "overlap" or "p99".
	Figures    map[string]float64 `json:"figures,omitempty"`
	Iterations int                `json:"iterations,omitempty"`
	// Validation is Pass, Fail, or absent if the data was not checked.
	Validation string `json:"validation,omitempty"`

	// PerRank has the mean of each rank that kept time. Those are the lowest ranks.
	PerRank []float64 `json:"per_rank,omitempty"`
	// Samples covers all timed iterations in order, each sample the mean of Block
	// of them over those ranks. Worst has the slowest single iteration of each block.
	Samples []float32 `json:"samples,omitempty"`
	Worst   []float32 `json:"worst,omitempty"`
	Block   int       `json:"block,omitempty"`

	// Transport is the job's, as in [Placement]. Protocol and Algorithm are those that rank 0 used most.
	Transport string `json:"transport,omitempty"`
	Protocol  string `json:"protocol,omitempty"`
	Algorithm string `json:"algorithm,omitempty"`
	// HandOffMicroseconds is the time for a bare cache line to cross between two ranks, just after the row.
	HandOffMicroseconds float64 `json:"hand_off_us,omitempty"`
	// Collections counts garbage collections on all ranks while the row was measured.
	Collections int `json:"collections,omitempty"`

	// Origin is set for an imported row.
	Origin Origin `json:"origin,omitzero"`
}
