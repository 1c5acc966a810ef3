package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/osubench/benchmarks/result"
	"example.com/osubench/runtime/mpi"
)

// A peer is an MPI to watch. Its texts are pieces of shell commands.
type peer struct {
	tool string
	// folder is its installation under $PEERS, and headers the one that it is compiled against.
	folder, headers string
	// systemLauncher and systemCompiler are Debian's names for its commands.
	systemLauncher, systemCompiler string
	// env goes with every job; unbound leaves binding to taskset, and shmOff forces TCP.
	env, unbound, shmOff string
}

const mpichShmOff = "MPIR_CVAR_NOLOCAL=1 UCX_TLS=tcp,self FI_PROVIDER=tcp"

var peers = []peer{
	{
		tool: result.ToolOpenMPI, folder: "openmpi", headers: "openmpi", systemLauncher: "mpirun.openmpi", systemCompiler: "mpicc.openmpi",
		env: "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_pml=ob1 " +
			"OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe",
		shmOff: "OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo",
	},
	{tool: result.ToolMPICH, folder: "mpich", headers: "mpich", systemLauncher: "mpiexec.mpich", systemCompiler: "mpicc.mpich", shmOff: mpichShmOff},
	{tool: result.ToolMVAPICH, folder: "mvapich", headers: "mvapich", unbound: "MVP_ENABLE_AFFINITY=0", shmOff: mpichShmOff + " MPIR_CVAR_CH4_NETMOD=ofi"},
	// Intel's runtime comes without headers, and has MPICH's binary interface.
	{tool: result.ToolIntelMPI, folder: "impi", headers: "mpich", env: "I_MPI_FABRICS=shm", unbound: "I_MPI_PIN=0", shmOff: "I_MPI_FABRICS=ofi FI_PROVIDER=tcp"},
}

// An installation is a peer that is ready to run.
type installation struct {
	peer
	launcher, program string
}

var errAbsent = errors.New("not found under $PEERS, nor with its headers on PATH")

// install builds testdata/pingpong.c for p.
func (p peer) install(t testing.TB) (installation, error) {
	home, _ := os.UserHomeDir()
	all := cmp.Or(os.Getenv("PEERS"), filepath.Join(home, ".cache", "mpi-peers"))
	root, headers := filepath.Join(all, p.folder), filepath.Join(all, p.headers)
	in := installation{p, root + "/bin/mpiexec", filepath.Join(t.TempDir(), "pingpong")}
	source := []string{"testdata/pingpong.c", "-o", in.program}
	switch {
	case canRun(in.launcher) && canRun("gcc"):
		in.env += fmt.Sprintf(" I_MPI_ROOT=%s PATH=%[1]s/bin:$PATH", root)
		mustRun(t, "gcc", append(source, "-I"+headers+"/include", "-L"+headers+"/lib", "-lmpi",
			"-Wl,--enable-new-dtags,-rpath,"+root+"/lib,--allow-shlib-undefined,-rpath-link,"+headers+"/lib")...)
	case canRun(p.systemLauncher) && exec.Command(p.systemCompiler, source...).Run() == nil:
		in.launcher = p.systemLauncher
	default:
		return in, errAbsent
	}
	return in, nil
}

func installOsubench(t *testing.T) installation {
	binary := filepath.Join(t.TempDir(), "osubench")
	mustRun(t, "go", "build", "-o", binary, "../osubench")
	return installation{peer{tool: result.ToolOsubench, shmOff: "OSUBENCH_SHM=off"}, binary + " run --cpu-map $CPU0:$CPU1", "pingpong"}
}

func canRun(command string) bool {
	_, err := exec.LookPath(command)
	return err == nil
}

func mustRun(t testing.TB, command string, args ...string) {
	t.Helper()
	if out, err := exec.Command(command, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s %s: %v\n%s", command, strings.Join(args, " "), err, out)
	}
}

// pingpong is testdata/pingpong.c on our own runtime.
func pingpong() {
	err := mpi.Run(func(world *mpi.Comm) error {
		rest, err := time.ParseDuration(os.Args[1] + "s")
		if err != nil {
			return err
		}
		if len(os.Args) > 2 {
			best, err := exchange(world, rest, 1)
			if world.Rank() == 0 {
				fmt.Printf("# OSU MPI Latency Test\n# Size Latency (us)\n1 %.3f\n", best.Seconds()*1e6)
			}
			return err
		}
		if _, err := exchange(world, time.Second/2, 1<<16); err != nil {
			return err
		}
		fmt.Println(os.Getpid())
		_, err = exchange(world, rest, 1<<16)
		return err
	})
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func exchange(world *mpi.Comm, duration time.Duration, size int) (best time.Duration, err error) {
	message, best := make([]byte, size), time.Hour
	for end := time.Now().Add(duration); message[0] == 0; {
		start := time.Now()
		if world.Rank() == 0 && start.After(end) {
			message[0] = 1
		}
		for root := range 2 {
			if err := mpi.Bcast(world, message, root); err != nil {
				return 0, err
			}
		}
		best = min(best, time.Since(start)/2)
	}
	return best, nil
}
