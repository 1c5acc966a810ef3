package importer

import (
	"regexp"
	"slices"
	"strings"

	"example.com/osubench/benchmarks/result"
)

// A logPattern is one way in which a library reports a trouble.
type logPattern struct {
	library string
	trouble result.Trouble
	// mark is in every line that pattern matches, and is far cheaper to look for.
	mark    string
	pattern *regexp.Regexp
}

func logs(library string, trouble result.Trouble, mark, rest string) logPattern {
	return logPattern{library, trouble, mark, regexp.MustCompile(`^` + regexp.QuoteMeta(mark) + rest)}
}

// Seccomp filters and Yama refuse cross-memory attach with EPERM or ENOSYS.
const (
	refusedErrno = `(?:1|38)\b`
	refusedText  = `.*(?:Operation not permitted|Function not implemented)`
)

// logPatterns is searched in order, so a trouble comes before a more general one.
var logPatterns = []logPattern{
	logs(result.ToolOpenMPI, result.ShmFull, "It appears as if there is not enough space for", ``),
	logs(result.ToolOpenMPI, result.ShmFailed, "A system call failed during shared memory init", ``),
	logs(result.ToolOpenMPI, result.AttachRefused, "Linux kernel CMA support was requested", ``),
	logs(result.ToolOpenMPI, result.AttachRefused, " -1, expected ", `\d+, errno = `+refusedErrno),
	logs(result.ToolOpenMPI, result.AttachFailed, " -1, expected ", `\d+, errno = \d`),

	logs(result.LibraryUCX, result.ShmFull, "Not enough memory to write total of", ``),
	logs(result.LibraryUCX, result.ShmLimit, "shmget(size=", `.* failed: .*ipcs -l`),
	logs(result.LibraryUCX, result.ShmHidden, "open(file_name=", `/proc/\d+/fd/.* failed: Permission denied`),
	logs(result.LibraryUCX, result.ShmFailed, "open(file_name=", `/(?:proc/\d+/fd/|ucx_shm).* failed`),
	logs(result.LibraryUCX, result.ShmFailed, "shmat(shmid=", `\d+\) failed`),
	logs(result.LibraryUCX, result.AttachRefused, "process_vm_", `(?:read|write)v(?:\(pid=| delivered)`+refusedText),
	logs(result.LibraryUCX, result.AttachFailed, "process_vm_", `(?:read|write)v(?:\(pid=.* returned -1| delivered)`),
	logs(result.LibraryUCX, result.AttachRefused, "ptrace_scope is ", `.*CMA is (?:un|not )supported`),

	logs(result.LibraryLibfabric, result.ShmFull, "<warn> ", `Not enough available space in /`),
	logs(result.LibraryLibfabric, result.ShmFailed, "<warn> ", `shm_open error`),
	logs(result.LibraryLibfabric, result.AttachRefused, "<warn> ", `CMA error -?`+refusedErrno),
	logs(result.LibraryLibfabric, result.AttachFailed, "<warn> ", `CMA error -?\d`),

	logs(result.ToolMPICH, result.AttachRefused, "process_vm_", `readv failed \(errno `+refusedErrno),
	logs(result.ToolIntelMPI, result.AttachRefused, "I_MPI_SHM_CMA=", `\d CMA is not available`),
	logs(result.ToolMVAPICH2, result.AttachRefused, "CMA is not available. Set MV2_SMP_USE_CMA", ``),
	logs("", result.WrongData, "DATA VALIDATION ERROR:", ``),
}

const (
	// maxLogLine bounds how much of a line is matched, and maxQuote how much is kept.
	maxLogLine = 1024
	maxQuote   = 240
	// maxMatches bounds the work for one pattern on a log that repeats a line for every message.
	maxMatches = 10_000
)

// readLogs finds the lines that report a failure of shared memory, of cross-memory attach or of validation.
func readLogs(t text) ([]*result.Run, error) {
	var messages []result.Message
	claimed := map[int]bool{}
	for _, p := range logPatterns {
		for _, l := range p.find(t) {
			if claimed[l.number] {
				continue
			}
			claimed[l.number] = true
			i := slices.IndexFunc(messages, func(m result.Message) bool { return m.Library == p.library && m.Trouble == p.trouble })
			if i < 0 {
				i, messages = len(messages), append(messages, p.message(t, l))
			}
			messages[i].Count++
		}
	}
	return runOfMessages(messages), nil
}

func runOfMessages(messages []result.Message) []*result.Run {
	if messages == nil {
		return nil
	}
	return []*result.Run{{Launches: []result.Launch{{Messages: messages}}}}
}

func (p logPattern) message(t text, l line) result.Message {
	body := l.body()
	return result.Message{
		Trouble: p.trouble, Library: p.library,
		Text: strings.ToValidUTF8(body[:min(len(body), maxQuote)], ""), Origin: result.Origin{File: t.name, Line: l.number},
	}
}

// find returns the lines of t that p matches. It jumps from mark to mark, and so never splits the bulk of a log into lines.
func (p logPattern) find(t text) (found []line) {
	number := 1
	for rest := t.content; len(found) < maxMatches; number++ {
		at := strings.Index(rest, p.mark)
		if at < 0 {
			break
		}
		number += strings.Count(rest[:at], "\n")
		start := strings.LastIndexByte(rest[:at], '\n') + 1
		tail, next, _ := strings.Cut(rest[at:], "\n")
		if p.pattern.MatchString(tail[:min(len(tail), maxLogLine)]) {
			found = append(found, line{number: number, raw: rest[max(start, at-maxLogLine) : at+min(len(tail), maxLogLine)]})
		}
		rest = next
	}
	return found
}
