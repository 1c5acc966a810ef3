package tcp

import (
	"net"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"example.com/osubench/runtime/internal/sys"
)

// silentEnd has a full backlog until it is polled, and the kernel drops what else comes.
func silentEnd(t *testing.T) *end {
	t.Helper()
	e := newEnd(t, "127.0.0.1", 1, "secret")
	if err := unix.Listen(e.listener, 0); err != nil {
		t.Fatal(err)
	}
	conn, err := net.Dial("tcp", e.address.String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	e.Wait(time.Minute)
	return e
}

// runOut ends the present attempt, and returns how long it had left.
func (e *end) runOut() time.Duration {
	e.Poll()
	l := e.Link(1)
	left := l.deadline - sys.Now()
	l.deadline = 0
	e.Check()
	return left
}

func TestASilentAddressSoonGivesWay(t *testing.T) {
	a, b := newEnd(t, "127.0.0.1", 0, "secret"), newEnd(t, "127.0.0.1", 1, "secret")
	a.knows(silentEnd(t).address, b.address)
	send := a.sender([]byte("found"))
	send()
	if left := a.runOut(); left > firstTry {
		t.Errorf("the silent address got %v", left)
	}
	pollUntil(t, func() bool { return send() && string(b.got.payload) == "found" }, a, b)
}

func TestASlowAddressIsTriedAgain(t *testing.T) {
	a, b := newEnd(t, "127.0.0.1", 0, "secret"), silentEnd(t)
	a.knows(b.address, silentEnd(t).address)
	send := a.sender([]byte("found"))
	send()
	a.runOut()
	b.Poll()
	if a.runOut(); a.Link(1).deadline-sys.Now() < 2*firstTry {
		t.Error("the second try is no longer than the first")
	}
	pollUntil(t, func() bool { return send() && string(b.got.payload) == "found" }, a, b)
}

func TestSilentAddressesAreEachBlamedOnce(t *testing.T) {
	a := newEnd(t, "127.0.0.1", 0, "secret")
	a.knows(silentEnd(t).address, silentEnd(t).address)
	a.sender(nil)()
	for range 4 {
		a.runOut()
	}
	if err := a.Err(); err == nil || strings.Count(err.Error(), "timed out") != 2 {
		t.Errorf("got %v", err)
	}
}
