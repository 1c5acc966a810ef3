// Pressure is a job of two ranks, in which rank 1 sends to rank 0 in the way that its argument names.
package main

import (
	"errors"
	"log"
	"os"
	"time"

	"example.com/osubench/runtime/mpi"
)

const data, reply = 0, 1

var message = make([]byte, 132)

func main() {
	err := mpi.Run(func(world *mpi.Comm) error {
		if world.Rank() == 0 {
			return receivers[os.Args[1]](world)
		}
		return senders[os.Args[1]](world)
	})
	if err != nil {
		log.Fatal(err)
	}
}

var senders = map[string]func(*mpi.Comm) error{
	"deadlock": func(w *mpi.Comm) error { return mpi.Ssend(w, message, 0, data) },
	"compute":  func(w *mpi.Comm) error { return errors.Join(send(w, message, 1000), awaitReply(w)) },
	"credit":   func(w *mpi.Comm) error { return send(w, make([]byte, 64<<10), 1000) },
	"window": func(w *mpi.Comm) (err error) {
		requests := make([]mpi.Request, 5000)
		for i := 0; i < len(requests) && err == nil; i++ {
			requests[i], err = mpi.Isend(w, message, 0, data)
		}
		return errors.Join(err, mpi.WaitAll(requests, nil), awaitReply(w))
	},
}

var receivers = map[string]func(*mpi.Comm) error{
	"deadlock": func(w *mpi.Comm) error { return mpi.Ssend(w, message, 1, data) },
	// The channel fills, but the sender's long wait is for the reply.
	"compute": func(w *mpi.Comm) error {
		time.Sleep(5 * time.Millisecond)
		err := receive(w, message, 1000, func() {})
		time.Sleep(time.Second)
		return errors.Join(err, mpi.Send(w, message, 1, reply))
	},
	// Polling takes messages out of the channel and into memory.
	"credit": func(w *mpi.Comm) error {
		return receive(w, make([]byte, 64<<10), 1000, func() {
			time.Sleep(2 * time.Millisecond)
			_, _, _ = mpi.Iprobe[byte](w, 1, reply)
		})
	},
	"window": func(w *mpi.Comm) error {
		return errors.Join(receive(w, message, 5000, func() {
			for start := time.Now(); time.Since(start) < 200*time.Microsecond; {
			}
		}), mpi.Send(w, message, 1, reply))
	},
}

func send(w *mpi.Comm, message []byte, count int) (err error) {
	for ; count > 0 && err == nil; count-- {
		err = mpi.Send(w, message, 0, data)
	}
	return err
}

func receive(w *mpi.Comm, message []byte, count int, work func()) (err error) {
	for ; count > 0 && err == nil; count-- {
		_, err = mpi.Recv(w, message, 1, data)
		work()
	}
	return err
}

func awaitReply(w *mpi.Comm) error {
	_, err := mpi.Recv(w, message, 0, reply)
	return err
}
