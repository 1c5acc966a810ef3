package releasetest

import (
	"debug/elf"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"testing"

	"example.com/osubench/runtime/topo"
)

// tryOut runs the main job and a diagnosis with the binaries in a folder.
func tryOut(t *testing.T, bin string) {
	t.Helper()
	expect(t, asUser(t, bin, "osubench --version; diagnose --version"), "osubench version "+version+"\n", "diagnose version "+version+"\n")
	expect(t, asUser(t, bin, "osubench allgather -ppn 28 -m 4096:8192 -i 3 -x 1 -c -u 0"),
		"osubench "+version+": 28 ranks", "\n4096 ", "\n8192 ", "Pass")

	allowed, err := topo.Affinity()
	if err != nil {
		t.Fatal(err)
	}
	if allowed.Len() == 1 {
		t.Skip("two ranks on a machine's only CPU are no fault of binding")
	}
	expect(t, asUser(t, bin, "cpu="+strconv.Itoa(allowed.List()[0])+`
		osubench latency --cpu-map $cpu:$cpu -m 8 -i 10 -x 1 --json slow.json
		diagnose binding slow.json || echo "exit status $?"`), "duplicate-binding", "exit status 1")
}

func inspect(t *testing.T, path string) (machine elf.Machine, static bool) {
	t.Helper()
	file, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	return file.Machine, !slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
}

// With a C compiler at hand, Go links the C library's resolver unless told not to.
func TestGoInstall(t *testing.T) {
	dir := publish(t)
	for _, cgo := range []string{"0", "1"} {
		t.Run("CGO_ENABLED="+cgo, func(t *testing.T) {
			if _, err := exec.LookPath("gcc"); err != nil && cgo == "1" {
				t.Skip(err)
			}
			bin := publicFolder(t)
			shell(t, dir+"/clone", `GOFLAGS=-buildvcs=auto CGO_ENABLED=$1 GOBIN=$2 go install ./cmd/...`, cgo, bin)
			if _, static := inspect(t, bin+"/osubench"); !static && cgo == "0" {
				t.Error("osubench is not static")
			}
			tryOut(t, bin)
		})
	}
}

func TestArchives(t *testing.T) {
	dir := publish(t)
	shell(t, dir, `
		clone/scripts/release first
		cd first
		sha256sum -c SHA256SUMS
		while read -r _ archive; do tar -xf "$archive"; done <SHA256SUMS`)
	unpacked := filepath.Join(dir, "first", "osubench-"+version+"-linux-")
	for arch, want := range map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64} {
		for _, program := range []string{"osubench", "diagnose"} {
			if machine, static := inspect(t, unpacked+arch+"/bin/"+program); machine != want || !static {
				t.Errorf("%s for %s is for %v, and static is %v", program, arch, machine, static)
			}
		}
		shell(t, unpacked+arch, "ls README.md docs/install.md licenses/github.com/spf13/cobra/LICENSE.txt")
	}
	t.Run("in use", func(t *testing.T) { tryOut(t, unpacked+runtime.GOARCH+"/bin") })
	t.Run("again, from an untidy clone elsewhere", func(t *testing.T) {
		shell(t, dir, `
			umask 077
			git clone -q osubench.git "another clone"
			echo "not Go" >>"another clone/cmd/osubench/main.go"
			TZ=Asia/Tokyo GOAMD64=v3 GOFLAGS=-tags=purego CGO_ENABLED=1 "another clone/scripts/release"
			cmp first/SHA256SUMS "another clone/dist/SHA256SUMS"`)
	})
}

// Go takes a path that ends in .git for a repository, and asks no web server about it. Git turns its URL into a local one.
// The test has a module cache of its own, filled from the usual one, which must not learn its version.
func TestAnotherModule(t *testing.T) {
	dir := publish(t)
	shell(t, dir, `
		export GOPROXY=file://$(go env GOMODCACHE)/cache/download GOSUMDB=off GOMODCACHE=$PWD/modules
		export GOFLAGS="-modcacherw -trimpath" CGO_ENABLED=0 GONOPROXY=example.com/osubench.git
		export GIT_CONFIG_GLOBAL=$PWD/gitconfig GIT_ALLOW_PROTOCOL=file:https
		git config --global "url.file://$PWD/osubench.insteadOf" https://example.com/osubench
		mkdir user bin
		cd user
		cp ../clone/examples/ring/main.go .
		rm -rf ../clone ../files
		go mod init ring
		go mod edit -require "example.com/osubench@$1" -replace "example.com/osubench=example.com/osubench.git@$1"
		go build -mod=mod -o ../bin/ . example.com/osubench/cmd/osubench`, version)
	expect(t, asUser(t, dir+"/bin", "osubench run -np 5 ring; osubench --version"),
		"the token came back from rank 4 holding 10", "osubench version "+version)
}
