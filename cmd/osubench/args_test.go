package main

import (
	"strings"
	"testing"

	"example.com/osubench/cmd/internal/launchflags"
)

func TestArgumentsAreRewritten(t *testing.T) {
	for typed, want := range map[string]string{
		"allgather -np 28 -ppn 28":                  "allgather --np 28 --ppn 28",
		"-n 2 osu_bw -m 8 D D":                      "--np 2 osu_bw -m 8 D D",
		"bw -z -z50,95 -W8 -bmultiple":              "bw -z -z=50,95 -W8 -bmultiple",
		"gather -flc -krotate -np=3":                "gather -flc -krotate --np=3",
		"latency -machinefile f -iface eth0":        "latency --hostfile f --iface eth0",
		"run -n 4 -genv OMP_NUM_THREADS 2 ./a -n 5": "run --np 4 --env OMP_NUM_THREADS=2 ./a -n 5",
		"run -N 2 -env A=1 -env B -x ./a -env C D":  "run --ppn 2 --env A=1 --env B=-x ./a -env C D",
		"run --show-binding latency -np 3":          "run --show-binding latency -np 3",
		"run -np 2 -- -odd -np 3":                   "run --np 2 -- -odd -np 3",
	} {
		args := strings.Fields(typed)
		if got := strings.Join(launchflags.GNUStyle(args, newRootCommand(args)), " "); got != want {
			t.Errorf("%s\n got %s\nwant %s", typed, got, want)
		}
	}
}

func TestMistakesGetOneLineOfAdvice(t *testing.T) {
	for typed, advice := range map[string]string{
		"latency -np 3":                    "use -np 2, or multi_lat",
		"mbw_mr -np 3":                     "use -np 4",
		"mbw_mr -np 4 -p 3":                "use -np 6 or -p 2",
		"allgather -np 1":                  "use -np 2 or more",
		"allgather -np 0":                  "give a whole number from 1",
		"allgather -np 4 -ppn 2":           "use -np 4 alone",
		"allgather -hwthread":              "unknown flag: --hwthread; type osubench allgather --help",
		"hello -hosts a -hostfile f":       "use one of them",
		"hello -hosts=":                    "give a value",
		"hello -machinefile absent":        "absent",
		"hello -hosts a --emulate-nodes 2": "leave out either",
		"hello --shm no":                   "use on or off",
		"hello -np 5000":                   "lower -np or name more hosts",
		"allgather -map-by core":           "unknown flag: --map-by",
		"allgather --bind tight":           "use bunch or scatter or none",
		"allgather --algorithm magic":      `"--algorithm" flag: use `,
		"allgather -m 1k":                  "such as 8:4096",
		"allgather -m 64:8":                "as in 8:64",
		"allgather -m 68719476736":         "smaller sizes (-m)",
		"allgather -i 0":                   "give a whole number from 1",
		"allgather -z0":                    "as in -z50,95",
		"allgather 8":                      "type osubench allgather --help",
		"allreduce -m 2":                   "such as -m 4:1024",
		"gather -k fixed:2":                "-k fixed:0 to -k fixed:1",
		"stencil -np 5 --grid 4":           "use --grid 5 or more",
		"latancy":                          "did you mean latency",
		"-np 2":                            "name a benchmark first",
		"-np 2 ./a.out":                    "osubench run starts a program",
		"run":                              "name the program",
		"run --env =1 true":                "write -env NAME=VALUE",
		"run no-such-program":              "not found",
		"plan node.xml":                    "write --topology",
		"latency --json absent/r":          `cannot write "absent/r"`,
		"latency --trace .":                "name a file in it",
	} {
		o := attempt(t, "osubench "+typed)
		// A machine with one CPU adds a notice.
		_, message, _ := strings.Cut(o.stderr, "waiting for a CPU\n")
		if message == "" {
			message = o.stderr
		}
		if o.code != 1 || o.stdout != "" || strings.Count(message, "\n") != 1 || !strings.Contains(message, advice) {
			t.Errorf("%s: got %+v, want status 1 and one line with %q", typed, o, advice)
		}
	}
}
