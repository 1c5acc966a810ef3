package experiment

import (
	"os"
	"strings"
	"testing"
)

func TestCommandLines(t *testing.T) {
	t.Chdir(t.TempDir())
	set := func(name, value string) change { return change{variables: map[string]string{name: value}} }
	free := change{edits: []edit{unconfine}}
	for _, c := range []struct {
		change
		from, to string
	}{
		{free, "taskset -c 0 mpiexec -np 2 /usr/bin/taskset 0x1 app -c 0", "mpiexec -np 2 app -c 0"},
		{free, "taskset -cp 0 4711", "taskset -cp 0 4711"},
		{free, "mpiexec -bind-to user:0,0 numactl -C 0 app -C 0", "mpiexec -bind-to core numactl app -C 0"},
		{free, "srun --cpu-bind=map_cpu:0,0 app", "srun --cpu-bind=cores app"},
		{set("OMPI_MCA_btl", "self,vader"), "mpirun --mca btl self --mca btl_x y app", "mpirun --mca btl self,vader --mca btl_x y app"},
		{set("MPIR_CVAR_NOLOCAL", ""), "mpiexec -genv MPIR_CVAR_NOLOCAL 1 app", "mpiexec app"},
		{set("UCX_TLS", "tcp,sm"), "env UCX_TLS=tcp mpirun -x UCX_TLS=tcp app", "env UCX_TLS=tcp,sm mpirun -x UCX_TLS=tcp,sm app"},
		{set(envShm, ""), "osubench latency --shm=off -m 8", "osubench latency -m 8"},
		{set(envAlgorithm, ""), "osubench run --restart -env A b --algorithm ring app --algorithm own", "osubench run --restart -env A b app --algorithm own"},
		{divert("/s"), "osubench run --json a --checkpoint=b app --json c", "osubench run --json /s/result.json --checkpoint=/s/checkpoints app --json c"},
		{divert("/s"), "mpirun /home/osubench/app --json c", "mpirun /home/osubench/app --json c"},
		{otherHostOrder, "mpiexec -hosts c,a:2,b[1,3] app", "mpiexec -hosts a:2,b[1,3],c app"},
		{otherHostOrder, "osubench bw -hosts a,b,c,d", "osubench bw -hosts b,d,a,c"},
		{otherHostOrder, "mpiexec -hosts b,a app", "mpiexec -hosts b,a app"},
	} {
		cmd, _, err := c.apply(strings.Fields(c.from), t.TempDir())
		if got := strings.Join(cmd.Args, " "); err != nil || got != c.to {
			t.Errorf("%s became %s (%v), want %s", c.from, got, err, c.to)
		}
	}
}

func write(t *testing.T, name, text string) {
	t.Helper()
	if err := os.WriteFile(name, []byte(text), 0o700); err != nil {
		t.Fatal(err)
	}
}

func TestScriptsRunAsEditedCopies(t *testing.T) {
	t.Chdir(t.TempDir())
	const inner = "#!/bin/sh\n# it's a wrapper\nexec taskset -c \"$(echo 9999)\" \\\n  \"$@\"\n"
	write(t, "inner", inner)
	write(t, "settings", "export UCX_TLS='tcp' TOKEN=hunter2\n")
	write(t, "job", "#!/bin/sh -e\n. ./settings; cp ./inner copy\nMVP_NOLOCAL=1 ./inner sh -c 'echo $UCX_TLS.$MVP_NOLOCAL.$0' \"$0 $1\"\n")
	c := change{variables: map[string]string{"UCX_TLS": "tcp,sm", "MVP_NOLOCAL": ""}, edits: []edit{unconfine}}
	for _, argv := range [][]string{{"./job", "a b"}, {"sh", "./job", "a b"}, {"sh", "-ec", "./job 'a b'"}} {
		cmd, done, err := c.apply(argv, t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		if out, err := cmd.CombinedOutput(); string(out) != "tcp,sm.../job a b\n" {
			t.Errorf("%q printed %q (%v)", argv, out, err)
		}
		const want = `replace "UCX_TLS=tcp" with "UCX_TLS=tcp,sm" in settings; remove "MVP_NOLOCAL=1" from job; remove "taskset -c $(echo 9999)" from inner`
		if got := strings.Join(done, "; "); got != want {
			t.Errorf("%q: did %s", argv, got)
		}
		for _, name := range []string{"inner", "copy"} {
			if text, _ := os.ReadFile(name); string(text) != inner {
				t.Errorf("%s is now %q", name, text)
			}
		}
	}
}

func TestHostfileIsCopied(t *testing.T) {
	t.Chdir(t.TempDir())
	const hosts = "# rack 1\nc slots=2\n\na slots=4\nb slots=2"
	write(t, "hosts", hosts)
	cmd, _, err := otherHostOrder.apply([]string{"mpirun", "--hostfile", "hosts", "app"}, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	copied, _ := os.ReadFile(cmd.Args[2])
	if original, _ := os.ReadFile("hosts"); string(original) != hosts || string(copied) != "a slots=4\nb slots=2\nc slots=2\n" {
		t.Errorf("the hostfile has %q, and the copy %q", original, copied)
	}
}

func TestIncluding(t *testing.T) {
	for list, want := range map[string]string{"self,tcp": "self,tcp,vader", "sm,self": "sm,self", "^sm,vader": "", "^ofi,sm": "^ofi"} {
		if got := including(list, "vader", "sm"); got != want {
			t.Errorf("%s became %q, want %q", list, got, want)
		}
	}
}

func TestShellTextIsNotTakenForAnAssignment(t *testing.T) {
	c := merge(change{variables: map[string]string{"UCX_TLS": "tcp,sm"}}, divert("/s"))
	for _, test := range []struct {
		argv []string
		want string
	}{
		{[]string{"sh", "-c", "UCX_TLS=tcp TOKEN=hunter2 app"}, "UCX_TLS=tcp,sm TOKEN=hunter2 app"},
		{[]string{"bash", "-e", "-o", "pipefail", "-c", "UCX_TLS=tcp TOKEN=hunter2 app"}, "UCX_TLS=tcp,sm TOKEN=hunter2 app"},
		{[]string{"ssh", "a", "UCX_TLS=tcp TOKEN=hunter2 app"}, "UCX_TLS=tcp TOKEN=hunter2 app"},
		{[]string{"sh", "-c", envCheckpoint + "=mine TOKEN=hunter2 app"}, envCheckpoint + "=/s/checkpoints TOKEN=hunter2 app"},
		{[]string{"env", envCheckpoint + "=my folder"}, envCheckpoint + "=/s/checkpoints"},
	} {
		cmd, done, err := c.apply(test.argv, t.TempDir())
		if got := cmd.Args[len(cmd.Args)-1]; err != nil || got != test.want {
			t.Errorf("%q ends in %q (%v), want %q", test.argv, got, err, test.want)
		}
		if said := strings.Join(done, "; "); strings.Contains(said, "hunter2") {
			t.Errorf("%q: the report would say %s", test.argv, said)
		}
	}
}
