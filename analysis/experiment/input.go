package experiment

import (
	"fmt"
	"io"
	"os"
	"sync"

	"golang.org/x/term"
)

// maxPiped bounds the piped input that is kept for reruns.
const maxPiped = 64 << 20

// An input gives each run the same standard input. The run calls release once it has ended.
type input func() (stdin *os.File, release func() error, err error)

// replay rewinds a file, and records a pipe. What is typed cannot be repeated, so a terminal gives nothing.
func replay(source *os.File) input {
	if source == nil || term.IsTerminal(int(source.Fd())) {
		return func() (*os.File, func() error, error) {
			empty, err := os.Open(os.DevNull)
			return empty, empty.Close, err
		}
	}
	if start, err := source.Seek(0, io.SeekCurrent); err == nil {
		return func() (*os.File, func() error, error) {
			_, err := source.Seek(start, io.SeekStart)
			return source, func() error { return nil }, err
		}
	}
	r := &recording{grown: make(chan struct{})}
	go func() {
		_, _ = io.Copy(r, io.LimitReader(source, maxPiped+1))
		r.add(nil, true)
	}()
	return r.play
}

// A recording is what has come through a pipe so far. Runs do not wait for its end, which may never come.
type recording struct {
	mutex sync.Mutex
	data  []byte
	ended bool
	// grown is closed, and replaced, at each change.
	grown chan struct{}
}

func (r *recording) Write(p []byte) (int, error) {
	r.add(p, false)
	return len(p), nil
}

func (r *recording) add(p []byte, ended bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	close(r.grown)
	r.data, r.ended, r.grown = append(r.data, p...), ended, make(chan struct{})
}

func (r *recording) state() (data []byte, ended bool, grown <-chan struct{}) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.data, r.ended, r.grown
}

func (r *recording) play() (*os.File, func() error, error) {
	stdin, feed, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	released := make(chan struct{})
	go func() {
		defer func() { _ = feed.Close() }()
		for sent := 0; ; {
			data, ended, grown := r.state()
			if _, err := feed.Write(data[sent:]); err != nil || ended {
				return
			}
			sent = len(data)
			select {
			case <-grown:
			case <-released:
				return
			}
		}
	}()
	return stdin, func() error {
		close(released)
		err := stdin.Close()
		if data, _, _ := r.state(); len(data) > maxPiped {
			return fmt.Errorf("standard input is more than the %d MiB that can be kept for reruns; redirect it from a file", maxPiped>>20)
		}
		return err
	}, nil
}
