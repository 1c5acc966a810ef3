package launchflags

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// mpiexecNames are flags that mpiexec spells differently.
var mpiexecNames = map[string]string{"n": "np", "genv": "env", "N": "ppn", "host": "hosts", "machinefile": "hostfile"}

// GNUStyle rewrites what mpiexec and OSU accept and pflag does not: long flags
// with one dash, -env with two arguments, and -z with its list attached. It
// stops at -- and at the program that run is to start.
func GNUStyle(args []string, root *cobra.Command) (rewritten []string) {
	cmd, flags := root, pflag.NewFlagSet("", pflag.ContinueOnError)
	(&Flags{}).Register(flags)
	for ; len(args) > 0 && args[0] != "--"; args = args[1:] {
		arg := args[0]
		if !strings.HasPrefix(arg, "-") {
			if cmd.Name() == "run" {
				break
			}
			if found, _, _ := root.Find([]string{arg}); cmd == root && found != root {
				cmd, flags = found, found.Flags()
				flags.AddFlagSet(found.InheritedFlags())
			}
			rewritten = append(rewritten, arg)
			continue
		}
		arg, flag := spell(arg, flags)
		rewritten = append(rewritten, arg)
		if flag == nil || flag.NoOptDefVal != "" || strings.Contains(arg, "=") || len(args) == 1 {
			continue
		}
		args = args[1:]
		value := args[0]
		if flag.Name == "env" && !strings.Contains(value, "=") && len(args) > 1 {
			args = args[1:]
			value += "=" + args[0]
		}
		rewritten = append(rewritten, value)
	}
	return slices.Concat(rewritten, args)
}

// spell returns an argument as pflag wants it, and the flag if the argument is that flag and no more.
func spell(arg string, flags *pflag.FlagSet) (string, *pflag.Flag) {
	name, value, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
	if long, ok := mpiexecNames[name]; ok {
		name = long
	}
	if flag := flags.Lookup(name); flag != nil {
		if hasValue {
			return "--" + name + "=" + value, flag
		}
		return "--" + name, flag
	}
	switch short := strings.TrimPrefix(arg, "-"); {
	case len(short) == 1:
		return arg, flags.ShorthandLookup(short)
	case strings.HasPrefix(short, "z") && !hasValue:
		return "-z=" + short[1:], nil
	case len(name) > 2 && short[0] != '-' && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz-") == "" && !isCluster(name, flags):
		return "-" + arg, nil // so that the error names the whole word, and -hwthread is not taken for -h
	}
	return arg, nil
}

// isCluster reports whether word is a run of one-letter flags, the last of which
// may have one of its own words attached. So -krotate is, and -map-by is not.
func isCluster(word string, flags *pflag.FlagSet) bool {
	for i := range len(word) {
		flag := flags.ShorthandLookup(word[i : i+1])
		if flag == nil {
			return false
		}
		if value := word[i+1:]; flag.NoOptDefVal == "" {
			return value == "" || slices.Contains(strings.Split(flag.Value.Type(), "|"), value)
		}
	}
	return true
}
