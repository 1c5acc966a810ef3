package benchmarks

import (
	"fmt"
	"strings"
	"time"

	"example.com/osubench/benchmarks/result"
	"example.com/osubench/runtime/mpi"
)

// flood shows what a sender sees of a slow receiver: sends return at once until
// a buffer fills, and then at the receiver's pace. Rank 0 receives from all others.
var flood = &Benchmark{
	Name: result.Flood, Summary: "Rate over time of small sends to a slow receiver",
	Options: Flooding, title: "Flood",
	family: &family{unit: result.MessagesPerSecond, ranks: twoOrMore, columns: floodColumns},
	run:    runFlood,
}

// floodMarks returns the message counts that end the rows. They double, so
// that a drop shows whether it comes after a hundred messages or a million.
func floodMarks(messages int) (marks []int) {
	for mark := 16; mark < messages; mark *= 2 {
		marks = append(marks, mark)
	}
	return append(marks, messages)
}

func runFlood(s *session) error {
	if err := s.startStateless(); err != nil {
		return err
	}
	marks, message := floodMarks(s.Messages), make([]byte, s.MessageSize)
	s.pattern = newPattern(s.MessageSize)
	// A first message opens each channel, which is no part of the rate.
	if err := mpi.Gatherv(s.world, make([][]byte, s.ranks), nil, 0); err != nil {
		return err
	}
	if err := mpi.Barrier(s.world); err != nil {
		return err
	}
	before, seconds, valid := s.world.Counters(), make([]float64, len(marks)), true
	var err error
	if s.rank == 0 {
		valid, err = s.receiveSlowly(message)
	} else {
		err = s.sendFlood(message, marks, seconds)
	}
	if err != nil {
		return err
	}
	row := result.Point{Bytes: s.MessageSize}
	s.noteRoute(&row, before, s.world.Counters())
	bySender, err := s.gatherFigures(seconds...)
	if err != nil {
		return err
	}
	if row.Protocol, err = s.firstSendersProtocol(row.Protocol); err != nil {
		return err
	}
	if s.Validate {
		if row.Validation, err = s.verdict(valid); err != nil {
			return err
		}
	}
	var sent, elapsed float64
	for i, mark := range marks {
		point, end := row, mean(bySender[i][1:])
		point.Figures = map[string]float64{result.FloodMessages: float64(mark), result.FloodSeconds: end}
		if s.rank == 0 {
			point.Value = (float64(mark) - sent) / (end - elapsed)
		}
		if err := s.publishPoint(&point); err != nil {
			return err
		}
		sent, elapsed = float64(mark), end
	}
	return nil
}

// firstSendersProtocol returns that of rank 1, since rank 0 sends nothing.
func (s *session) firstSendersProtocol(own string) (string, error) {
	name := fmt.Appendf(nil, "%-16.16s", own)
	err := mpi.Bcast(s.world, name, 1)
	return strings.TrimSpace(string(name)), err
}

func (s *session) sendFlood(message []byte, marks []int, seconds []float64) error {
	send := mpi.Send[byte]
	if s.Synchronous {
		send = mpi.Ssend[byte]
	}
	start, sent := now(), 0
	for i, mark := range marks {
		for ; sent < mark; sent++ {
			if s.Validate {
				s.pattern.fill(message, sent, s.rank, 0)
			}
			if err := send(s.world, message, 0, dataTag); err != nil {
				return err
			}
		}
		seconds[i] = max(now()-start, time.Nanosecond).Seconds()
	}
	return nil
}

func (s *session) receiveSlowly(message []byte) (valid bool, _ error) {
	valid = true
	received := make([]int, s.ranks)
	for range s.Messages * (s.ranks - 1) {
		status, err := mpi.Recv(s.world, message, mpi.AnySource, dataTag)
		if err != nil {
			return false, err
		}
		if s.Validate && !s.pattern.holds(message, received[status.Source], status.Source, 0) {
			valid = false
		}
		received[status.Source]++
		computeUntil(now() + s.Delay)
	}
	return valid, nil
}
