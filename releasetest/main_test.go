package releasetest

import (
	"context"
	"flag"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

var wanted = flag.Bool("release", false, "build the release in every way, and try it")

const (
	version = "v0.99.1"
	nobody  = 65534
	// patience bounds every script. It only turns a hang into a failure.
	patience = 9 * time.Minute
)

// publish returns a folder that all may read, with the files of this checkout, committed
// or not, as the tagged repository osubench.git, and a clone of that.
func publish(t *testing.T) string {
	t.Helper()
	if !*wanted {
		t.Skip("run with -release")
	}
	dir := publicFolder(t)
	shell(t, dir, `
		git init -q --bare osubench.git
		mkdir files
		git -C "$1" ls-files -z --cached --others --exclude-standard |
			tar -C "$1" -c --null -T - --ignore-failed-read | tar -C files -x
		git="git --git-dir osubench.git --work-tree files -c user.name=test -c user.email=test@example.com"
		export GIT_CONFIG_GLOBAL=/dev/null
		$git add -A
		$git commit -q -m test
		$git tag "$2"
		git clone -q osubench.git clone`, strings.TrimSpace(shell(t, ".", "git rev-parse --show-toplevel")), version)
	return dir
}

// publicFolder is not t.TempDir, whose parent only its owner may enter.
func publicFolder(t *testing.T) string {
	t.Helper()
	dir := strings.TrimSpace(shell(t, ".", `dir=$(mktemp -d); chmod 1777 "$dir"; echo "$dir"`))
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// shell returns the output of a script that must succeed.
func shell(t *testing.T, dir, script string, args ...string) string {
	t.Helper()
	return output(t, bash(t, dir, script, args...))
}

// asUser is shell in an empty folder, for a user who is not root and has a folder of binaries in PATH.
func asUser(t *testing.T, bin, script string) string {
	t.Helper()
	cmd := bash(t, publicFolder(t), `test "$EUID" != 0; `+script)
	cmd.Env = []string{"PATH=" + bin + ":/usr/bin:/bin", "HOME=" + cmd.Dir}
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return output(t, cmd)
}

func bash(t *testing.T, dir, script string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "bash", append([]string{"-euo", "pipefail", "-c", "umask 022; " + script, "bash"}, args...)...)
	cmd.Dir, cmd.WaitDelay = dir, time.Minute
	return cmd
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s\n%v\n%s%s", cmd, err, out, &stderr)
	}
	return string(out)
}

func expect(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("no %q in:\n%s", word, text)
		}
	}
}
