package result

// A Trouble is a failure that a communication library reports in its log.
type Trouble string

// The troubles.
const (
	// ShmFull is too little room in the file system that backs shared memory.
	ShmFull Trouble = "shm-full"
	// ShmLimit is the kernel's limit on System V segments.
	ShmLimit Trouble = "shm-limit"
	// ShmHidden is a peer's segment that cannot be opened through /proc.
	ShmHidden Trouble = "shm-hidden"
	// ShmFailed is any other failure to make or attach a segment.
	ShmFailed Trouble = "shm-failed"
	// AttachRefused is cross-memory attach that the kernel does not permit.
	AttachRefused Trouble = "attach-refused"
	// AttachFailed is cross-memory attach that met a bad address or a dead peer.
	AttachFailed Trouble = "attach-failed"
	// WrongData is a benchmark's report that a message arrived changed.
	WrongData Trouble = "wrong-data"
	// Deadlock is our runtime's proof that no rank can move again, and Standstill its notice of a long wait of all ranks.
	Deadlock   Trouble = "deadlock"
	Standstill Trouble = "standstill"
)

// DeadlockText is in the [Launch.Failure] and the log of a deadlocked job. Lines that say who waits follow it.
const DeadlockText = "deadlock: every rank is waiting and nothing is on its way"

// The libraries below an MPI that write logs of their own.
const (
	LibraryUCX       = "ucx"
	LibraryLibfabric = "libfabric"
)

// A Message stands for the lines of a log in which one library reports one trouble.
type Message struct {
	Trouble Trouble `json:"trouble"`
	// Library is one of the Tool or Library constants, or empty if unknown.
	Library string `json:"library,omitempty"`
	// Text and Origin are those of the first line, and Count is how many there were.
	Text   string `json:"text"`
	Origin Origin `json:"origin"`
	Count  int    `json:"count"`
	// Waits are the lines after a Deadlock or Standstill that say who waits in which call.
	Waits []string `json:"waits,omitempty"`
}
