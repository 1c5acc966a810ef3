package launch

import (
	"strings"
	"sync"
)

// A tail keeps the end of what is written to it.
type tail struct {
	mutex sync.Mutex
	text  []byte
}

// tailSize has room for the report of a deadlock.
const tailSize = 16 << 10

func (t *tail) Write(text []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.text = append(t.text, text[max(0, len(text)-tailSize):]...)
	t.text = t.text[max(0, len(t.text)-tailSize):]
	return len(text), nil
}

func (t *tail) forget() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.text = nil
}

func (t *tail) String() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return string(t.text)
}

// lastLines gives two lines as one, since ssh and srun often follow the cause with a summary.
func (t *tail) lastLines() string {
	const longest = 1024
	text := t.String()
	lines := strings.FieldsFunc(text[max(0, len(text)-longest):], func(r rune) bool { return r == '\n' || r == '\r' })
	return strings.Join(lines[max(0, len(lines)-2):], "; ")
}
