package tcp

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"example.com/osubench/runtime/internal/sys"
)

// connectTime is shared among a peer's addresses. The peer's kernel completes a
// connection, so a rank that is busy computing does not run it out.
const connectTime = 20 * time.Second

// firstTry is what each of several addresses gets before any gets its share of
// connectTime, so that a silent network does not hold up one that works. It outlasts
// the kernel's first retransmission, or one lost packet would change a pair's network.
const firstTry = 1200 * time.Millisecond

func (l *Link) dial() {
	if l.addresses = l.endpoint.directory(l.peer); len(l.addresses) > 1 {
		l.addresses = slices.Repeat(l.addresses, 2)
	}
	l.connect()
}

func (l *Link) onFirstTry() bool { return slices.Contains(l.addresses[1:], l.addresses[0]) }

func (l *Link) connect() {
	if len(l.addresses) == 0 {
		l.state = awaiting
		l.lose(fmt.Errorf("none of its addresses can be reached (%s); name a network that all hosts share with --iface",
			strings.Join(l.failures, "; ")))
		return
	}
	var err error
	if l.fd, err = socket(l.addresses[0].Addr()); err == nil {
		err = unix.Connect(l.fd, sockaddr(l.addresses[0]))
	}
	if err != nil && !errors.Is(err, unix.EINPROGRESS) {
		l.redial(err)
		return
	}
	patience := connectTime / time.Duration(len(l.addresses)+len(l.failures))
	if l.onFirstTry() {
		patience = firstTry
	}
	l.state, l.deadline = connecting, sys.Now()+patience
	l.endpoint.byFD[l.fd] = l
	l.endpoint.watch(unix.EPOLL_CTL_ADD, l.fd, unix.EPOLLOUT)
}

func (l *Link) redial(cause error) {
	l.hangUp()
	if tried := l.addresses[0]; l.onFirstTry() && errors.Is(cause, unix.ETIMEDOUT) {
		l.addresses = l.addresses[1:]
	} else {
		l.failures = append(l.failures, fmt.Sprintf("%s: %v", tried, cause))
		l.addresses = slices.DeleteFunc(slices.Clone(l.addresses), func(a netip.AddrPort) bool { return a == tried })
	}
	l.connect()
}

func (l *Link) hangUp() {
	if l.fd >= 0 {
		delete(l.endpoint.byFD, l.fd)
		l.endpoint.close(l.fd)
	}
	l.fd, l.partial = -1, nil
}

func (l *Link) onEvent(events uint32) {
	switch l.state {
	case connecting:
		l.greet()
	case greeting:
		l.readAnswer()
	case open:
		if l.full && events&unix.EPOLLOUT != 0 {
			l.full = false
			l.endpoint.watch(unix.EPOLL_CTL_MOD, l.fd, unix.EPOLLIN)
		}
		l.Poll()
	}
}

func (l *Link) greet() {
	e := l.endpoint
	switch err := sendShort(l.fd, e.secret.Hello(e.rank, l.peer, l.addresses[0])); {
	case wouldBlock(err): // the event was for an earlier socket
	case err != nil:
		l.redial(err)
	default:
		l.state = greeting
		e.watch(unix.EPOLL_CTL_MOD, l.fd, unix.EPOLLIN)
	}
}

// sendShort writes the first bytes of a connection, for which there is always room.
func sendShort(fd int, b []byte) error {
	_, err := transfer(unix.SYS_SENDTO, fd, b, unix.MSG_NOSIGNAL|unix.MSG_DONTWAIT)
	return err
}

// receiveHello adds to a hello or an answer, and reports whether it is whole. It reads nothing past it.
func receiveHello(fd int, hello *[]byte) (bool, error) {
	more := make([]byte, HelloSize-len(*hello))
	n, err := receive(fd, more)
	*hello = append(*hello, more[:n]...)
	return len(*hello) == HelloSize, err
}

func (l *Link) readAnswer() {
	whole, err := receiveHello(l.fd, &l.partial)
	if err != nil {
		l.redial(fmt.Errorf("no answer to our hello: %w", err))
	}
	if !whole {
		return
	}
	switch verdict, ok := l.endpoint.secret.ReadAnswer(l.partial, l.endpoint.rank, l.peer, l.addresses[0]); {
	case !ok:
		l.redial(errors.New("something else listens there"))
	case verdict == Accepted:
		l.state, l.partial = open, nil
	default:
		l.hangUp()
		l.state = awaiting
	}
}
