package launch

import (
	"io"
	"strings"
	"syscall"
	"testing"
)

func TestCauseWinsOverLostContact(t *testing.T) {
	killed := notice{Exited: &exit{Rank: 1, Status: syscall.WaitStatus(syscall.SIGKILL)}}
	for _, c := range []struct {
		later     notice
		signalled bool
		want      string
	}{
		{killed, false, "rank 1 on b was killed by SIGKILL"},
		{killed, true, "rank 0 on a failed: lost contact"},
		{notice{lost: io.EOF}, true, "lost host b"},
	} {
		s := newSession(newCluster([]Site{{Name: "a", Ranks: []int{0}}, {Name: "b", Ranks: []int{1}}}), &Job{})
		s.onNotice(s.Hosts[0], notice{Request: &pmiLine{0, "cmd=abort message=lost+contact+with+rank+1"}})
		s.onNotice(s.Hosts[0], notice{Exited: &exit{Rank: 0, Status: 1 << 8}})
		s.signalled = c.signalled
		if s.onNotice(s.Hosts[1], c.later); !strings.HasPrefix(s.failure.Error(), c.want) {
			t.Errorf("got %q, want %q", s.failure, c.want)
		}
	}
}

func TestProcessMappingNamesTheHosts(t *testing.T) {
	for want, sites := range map[string][]Site{
		"(vector,(0,1,3))":         {{Ranks: []int{0, 1, 2}}},
		"(vector,(0,2,2))":         {{Ranks: []int{0, 1}}, {Ranks: []int{2, 3}}},
		"(vector,(0,2,1),(0,1,1))": {{Ranks: []int{0, 2}}, {Ranks: []int{1}}},
	} {
		if got, _ := newSession(newCluster(sites), &Job{}).server.Value("PMI_process_mapping"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestBriefDoesNotRepeatWhatTheRankPrinted(t *testing.T) {
	for printed, want := range map[string]string{
		"12:00 out of cheese\n": "rank 0 on a failed with the error above",
		"something else\n":      "rank 0 on a failed: out of cheese",
	} {
		s := newSession(newCluster([]Site{{Name: "a", Ranks: []int{0}}}), &Job{})
		s.onNotice(s.Hosts[0], notice{Output: &piece{IsStderr: true, Text: []byte(printed)}})
		s.onNotice(s.Hosts[0], notice{Request: &pmiLine{0, "cmd=abort message=out+of+cheese"}})
		if s.noteRepetition(); Brief(s.failure) != want || !strings.HasSuffix(s.failure.Error(), "out of cheese") {
			t.Errorf("got %q from %q, want %q", Brief(s.failure), s.failure, want)
		}
	}
}
