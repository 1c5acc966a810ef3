package checkpoint_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"example.com/osubench/runtime/checkpoint"
	"example.com/osubench/runtime/launch"
	"example.com/osubench/runtime/mpi"
	"example.com/osubench/runtime/topo"
)

// The test binary is also the program that is checkpointed. envDo says what it does differently.
const envDo = "CHECKPOINT_TEST_DO"

func TestMain(m *testing.M) {
	if !mpi.Launched() {
		m.Run()
	} else if err := mpi.Run(program); err != nil {
		log.Fatal(err)
	}
}

func does(what string) bool { return os.Getenv(envDo) == what }

const steps = 12

// program mixes all kinds of state into a result. At every step, messages of
// every protocol are in transit, on the world and on communicators of its own.
func program(world *mpi.Comm) error {
	if does("benchmark") {
		return timeSaving(world)
	}
	backwards, errBackwards := world.Split(0, -world.Rank())
	setUp, errSetUp := world.Dup() // freed after Start, and not to be taken for the next
	twin, errTwin := world.Dup()
	err := cmp.Or(errBackwards, errSetUp, errTwin)
	if err != nil {
		return err
	}
	var step int
	var trail []uint32
	grid, generator := make([]float64, 3), rand.NewPCG(uint64(world.Rank()), 1)
	ck := checkpoint.New(world)
	checkpoint.Value(ck, "step", &step)
	checkpoint.Resizable(ck, "trail", &trail)
	checkpoint.Binary(ck, "generator", generator)
	switch {
	case does("longer grid"):
		checkpoint.Slice(ck, "grid", new(make([]float64, 4)))
	case does("integer grid"):
		checkpoint.Slice(ck, "grid", new(make([]int64, 3)))
	case does("another item"):
		checkpoint.Value(ck, "extra", new(int))
		fallthrough
	case !does("no grid"):
		checkpoint.Slice(ck, "grid", &grid)
	}
	if does("no communicator") {
		err = backwards.Free()
	}
	if _, errStart := ck.Start(); cmp.Or(err, errStart) != nil {
		return cmp.Or(err, errStart)
	}

	if err := setUp.Free(); err != nil {
		return err
	}

	sizes, comms, first := []int{0, 40, 20_000, 270_000}, []*mpi.Comm{world, backwards, twin}, step
	if does("small") {
		sizes, comms = sizes[:2], comms[:2]
	}
	var sends []mpi.Request
	for ; step < steps; step++ {
		if err := point(world, ck, step); err != nil {
			return err
		}
		for _, c := range comms {
			for _, size := range sizes {
				data := make([]byte, size)
				if step > 0 {
					status, err := mpi.Recv(c, data, mpi.AnySource, step)
					if err != nil {
						return err
					}
					trail, grid[step%3] = append(trail, crc32.ChecksumIEEE(data)), grid[(step+1)%3]/3+float64(status.Count+status.Source)
				}
				if step+1 < steps {
					_, _ = rand.NewChaCha8([32]byte{byte(generator.Uint64())}).Read(data)
					send, err := mpi.Isend(c, data, (c.Rank()+1)%c.Size(), step+1)
					if sends = append(sends, send); err != nil {
						return err
					}
				}
			}
		}
	}
	sums := make([]uint32, world.Size())
	err = cmp.Or(mpi.WaitAll(sends, nil), mpi.Gather(world, sums, []uint32{crc32.ChecksumIEEE(fmt.Append(nil, trail, grid))}, 0))
	if world.Rank() == 0 {
		fmt.Printf("from step %d\nresult %x\n", first, sums)
	}
	return err
}

func point(world *mpi.Comm, ck *checkpoint.Checkpointer, step int) error {
	last := world.Rank() == world.Size()-1
	switch {
	case step == 0 && last && does("request"):
		ck.Request()
	case step == 0 && last && does("receive"):
		_, _ = mpi.Irecv(world, []int{0}, 0, 99)
	case step == 5 && (does("SIGUSR1") || does("SIGTERM")):
		if last {
			_ = syscall.Kill(os.Getpid(), map[bool]syscall.Signal{true: syscall.SIGTERM, false: syscall.SIGUSR1}[does("SIGTERM")])
		}
		// The signal takes a moment to arrive, so keep at this point until it has been acted on.
		for saved := []bool{false}; !saved[0]; {
			if err := ck.Point(); err != nil {
				return err
			}
			saved[0] = len(entries(os.Getenv(checkpoint.EnvFolder))) > 0
			if err := mpi.Allreduce(world, saved, saved, mpi.LogicalAnd); err != nil {
				return err
			}
		}
	case step%3 == 0 && step > 0 && (does("") || does("small")):
		return ck.Save()
	}
	return ck.Point()
}

// entries lists the checkpoints in a folder by number.
func entries(folder string) (numbers []string) {
	paths, _ := filepath.Glob(filepath.Join(folder, "checkpoint-*"))
	for _, path := range paths {
		numbers = append(numbers, strings.TrimLeft(strings.TrimPrefix(filepath.Base(path), "checkpoint-"), "0"))
	}
	return numbers
}

// run returns the output of a job, with the launcher's error last.
func run(t testing.TB, ranks int, folder string, env ...string) string {
	t.Helper()
	machine, err := topo.Local()
	if err != nil {
		t.Fatal(err)
	}
	cpus, err := machine.Plan(topo.Request{Ranks: ranks}, nil)
	if err != nil {
		t.Fatal(err)
	}
	var output bytes.Buffer
	job := launch.Job{Command: os.Args[:1], Env: append(env, checkpoint.EnvFolder+"="+folder), CPUs: cpus, Stdout: &output, Stderr: &output}
	if _, err := job.Run(); err != nil {
		fmt.Fprintln(&output, "FAILED:", err)
	}
	return output.String()
}

const restart = checkpoint.EnvRestart + "=1"

func do(what string) string { return envDo + "=" + what }

func expect(t *testing.T, output string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(output, word) {
			t.Fatalf("the output lacks %q:\n%s", word, output)
		}
	}
	if failed := strings.Contains(output, "FAILED"); failed != slices.Contains(words, "FAILED") || failed && strings.Contains(output, "result") {
		t.Fatalf("the job ended the wrong way:\n%s", output)
	}
}

// undisturbed returns the result of a job without checkpoints.
func undisturbed(t *testing.T, ranks int, env ...string) string {
	t.Helper()
	_, result, found := strings.Cut(run(t, ranks, "", env...), "from step 0\n")
	if !found {
		t.Fatal("the program does not run")
	}
	return result
}

func TestResumeUnderAnyPlacement(t *testing.T) {
	placements := []string{mpi.EnvShm + "=on", mpi.EnvShm + "=off", mpi.EnvEmulateNodes + "=0,1,0"}
	for _, ranks := range []int{1, 2, 5} {
		want := undisturbed(t, ranks)
		for i, placement := range placements {
			folder := filepath.Join(t.TempDir(), "new", "folder")
			expect(t, run(t, ranks, folder, placement), "from step 0", want)
			if got := entries(folder); !slices.Equal(got, []string{"2", "3"}) {
				t.Fatalf("the folder holds %v", got)
			}
			for range 2 { // the second time, from messages that were themselves restored
				expect(t, run(t, ranks, folder, restart, placements[(i+1)%3]), "resumed from", "from step 9", want)
			}
		}
	}
}

func TestWhatMakesACheckpointDue(t *testing.T) {
	want := undisturbed(t, 3)
	for cause, from := range map[string]string{"request": "from step 0", "SIGUSR1": "from step 5", "SIGTERM": "from step 5", "interval": "from step"} {
		t.Run(cause, func(t *testing.T) {
			folder, interval := t.TempDir(), map[bool]string{true: "1ns", false: "0"}[cause == "interval"]
			output := run(t, 3, folder, do(cause), checkpoint.EnvInterval+"="+interval)
			if cause == "SIGTERM" {
				expect(t, output, "FAILED", checkpoint.ErrStopped.Error())
			} else {
				expect(t, output, want)
			}
			expect(t, run(t, 3, folder, restart), "resumed from", from, want)
		})
	}
	folder := t.TempDir()
	if expect(t, run(t, 3, folder, do("nothing")), want); len(entries(folder)) > 0 {
		t.Error("a checkpoint was taken for no reason")
	}
}

// saved returns a folder with checkpoints 2 and 3, of steps 6 and 9.
func saved(t *testing.T) string {
	t.Helper()
	folder := t.TempDir()
	expect(t, run(t, 3, folder), "result")
	return folder
}

func edit(path string, change func([]byte) []byte) error {
	data, err := os.ReadFile(path)
	return cmp.Or(err, os.WriteFile(path, change(data), 0o600))
}

func TestDamageFallsBackAndThenRefuses(t *testing.T) {
	want := undisturbed(t, 3)
	flip := func(at func(int) int) func(string) error {
		return func(entry string) error {
			return edit(entry+"/rank-1.bin", func(b []byte) []byte { b[at(len(b))] ^= 1; return b })
		}
	}
	for name, damage := range map[string]func(entry string) error{
		"a bit of the prefix": flip(func(int) int { return 6 }),
		"a bit of the index":  flip(func(int) int { return 32 }),
		"a bit of the data":   flip(func(size int) int { return size - 1 }),
		"cut short":           func(entry string) error { return os.Truncate(entry+"/rank-2.bin", 1000) },
		"a missing file":      func(entry string) error { return os.Remove(entry + "/rank-0.bin") },
		"an empty manifest":   func(entry string) error { return os.Truncate(entry+"/manifest.json", 0) },
		"another rank's file": func(entry string) error {
			return errors.Join(os.Remove(entry+"/rank-1.bin"), os.Link(entry+"/rank-2.bin", entry+"/rank-1.bin"))
		},
		"a rank added to the manifest": func(entry string) error {
			return edit(entry+"/manifest.json", func(b []byte) []byte { return bytes.Replace(b, []byte("[{"), []byte("[{},{"), 1) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			folder := saved(t)
			if err := damage(folder + "/checkpoint-000003"); err != nil {
				t.Fatal(err)
			}
			expect(t, run(t, 3, folder, restart, do("nothing")), `checkpoint-000003" is damaged`, "falling back", "from step 6", want)
			if err := damage(folder + "/checkpoint-000002"); err != nil {
				t.Fatal(err)
			}
			expect(t, run(t, 3, folder, restart), "FAILED", `checkpoint-000002" is damaged`, "no earlier one")
		})
	}
}

func TestAReadErrorIsNotDamage(t *testing.T) {
	folder := saved(t)
	// These links fail even for root: nothing is mapped at address 0, and the other is a loop.
	for _, c := range []struct{ file, linkTo, says string }{
		{"manifest.json", "/proc/self/mem", "input/output error"},
		{"rank-1.bin", "rank-1.bin", "too many levels of symbolic links"},
	} {
		path, aside := folder+"/checkpoint-000003/"+c.file, folder+"/aside"
		if err := errors.Join(os.Rename(path, aside), os.Symlink(c.linkTo, path)); err != nil {
			t.Fatal(err)
		}
		expect(t, run(t, 3, folder, restart), "FAILED", `checkpoint-000003" could not be read`, c.says)
		if err := os.Rename(aside, path); err != nil {
			t.Fatal(err)
		}
	}
	expect(t, run(t, 3, folder, restart, do("nothing")), `checkpoint-000003"`, "from step 9")
}

func TestAJobThatDoesNotFitChangesNothing(t *testing.T) {
	folder := saved(t)
	expect(t, run(t, 3, folder), "FAILED", "already holds checkpoints; resume with --restart")
	expect(t, run(t, 2, folder, restart), "FAILED", "it is of 3 ranks and this job has 2; use -np 3")
	for what, says := range map[string]string{
		"longer grid":     `"grid" has 3 elements in it and 4 in the program`,
		"integer grid":    `"grid" is float64 in it and int64 in the program`,
		"no grid":         `it holds "grid", which the program does not register`,
		"another item":    `the program registers "extra", which is not in it`,
		"no communicator": "communicator number 1",
	} {
		expect(t, run(t, 3, folder, restart, do(what)), "FAILED", "does not fit this job", says)
	}
	expect(t, run(t, 3, folder, restart, do("nothing")), "from step 9")
	if err := edit(folder+"/checkpoint-000003/manifest.json", func(b []byte) []byte {
		return bytes.Replace(b, []byte(`"version":1`), []byte(`"version":2`), 1)
	}); err != nil {
		t.Fatal(err)
	}
	expect(t, run(t, 3, folder, restart), "FAILED", "format version 2")
}

func TestAnUnfinishedCheckpointIsPassedOverAndStrangersFilesStay(t *testing.T) {
	folder := t.TempDir()
	unfinished, notes := filepath.Join(folder, "checkpoint-000007"), filepath.Join(folder, "checkpoint-000007", "notes.txt")
	if err := errors.Join(os.Mkdir(unfinished, 0o700), os.WriteFile(unfinished+"/rank-0.bin", nil, 0o600), os.WriteFile(notes, nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	expect(t, run(t, 2, folder, restart), "starts from the beginning", "from step 0")
	if left, _ := filepath.Glob(unfinished + "/*"); !slices.Equal(left, []string{notes}) || !slices.Equal(entries(folder), []string{"7", "9", "10"}) {
		t.Errorf("left %v among %v", left, entries(folder))
	}
}

func TestMisuse(t *testing.T) {
	expect(t, run(t, 3, t.TempDir(), do("receive")), "FAILED", "rank 2: Irecv (peer 0, tag 99): a checkpoint cannot hold it")
	expect(t, run(t, 2, "", restart), "FAILED", "needs a folder")
	expect(t, run(t, 2, t.TempDir(), checkpoint.EnvInterval+"=5"), "FAILED", "such as 90s")

	folder := saved(t)
	lock, err := os.Open(filepath.Join(folder, "lock"))
	if err != nil || syscall.Flock(int(lock.Fd()), syscall.LOCK_EX) != nil {
		t.Fatal(err)
	}
	defer func() { _ = lock.Close() }()
	expect(t, run(t, 3, folder, restart), "FAILED", "another job is using")
}

// The disk has room for two checkpoints, and not for the third that would replace the first.
func TestAFullDiskLosesNothing(t *testing.T) {
	const envDisk = "CHECKPOINT_TEST_DISK"
	if folder := os.Getenv(envDisk); folder != "" {
		if err := syscall.Mount("tmpfs", folder, "tmpfs", 0, "size=6m"); err != nil {
			t.Fatal(err)
		}
		expect(t, run(t, 3, folder), "FAILED", "could not save number 3", "no space left on device")
		expect(t, run(t, 3, folder, restart, do("nothing")), "from step 6", undisturbed(t, 3))
		if got := entries(folder); !slices.Equal(got, []string{"1", "2"}) {
			t.Errorf("the folder holds %v", got)
		}
		return
	}
	if output, err := exec.Command("unshare", "-Urm", "true").CombinedOutput(); err != nil {
		t.Skipf("a small disk needs a mount namespace: %v %s", err, output)
	}
	t.Setenv(envDisk, t.TempDir())
	if output, err := exec.Command("unshare", "-Urm", os.Args[0], "-test.run=^"+t.Name()+"$").CombinedOutput(); err != nil || bytes.Contains(output, []byte("FAIL")) {
		t.Errorf("%v\n%s", err, output)
	}
}

// Each release's format stays in testdata, and must go on resuming.
func TestStoredCheckpointsResume(t *testing.T) {
	for version := 1; version <= checkpoint.FormatVersion; version++ {
		folder := t.TempDir()
		if err := os.CopyFS(folder, os.DirFS(fmt.Sprint("../../testdata/checkpoints/version-", version))); err != nil {
			t.Fatal(err)
		}
		expect(t, run(t, 2, folder, restart, do("small")), "from step 9", undisturbed(t, 2, do("small")))
	}
}
