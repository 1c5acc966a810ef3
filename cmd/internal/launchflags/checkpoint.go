package launchflags

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/pflag"

	"example.com/osubench/cmd/internal/flagvalue"
	"example.com/osubench/runtime/checkpoint"
)

type checkpointFlags struct {
	folder, interval string
	restart          bool
}

func (f *checkpointFlags) register(flags *pflag.FlagSet) {
	flags.Var(flagvalue.NonEmpty(&f.folder), "checkpoint", "keep checkpoints in the folder `DIR`, which all hosts must share")
	flags.Func("checkpoint-interval", "`TIME` between checkpoints; with 0, only a signal takes one (default "+checkpoint.DefaultInterval.String()+")",
		func(text string) error {
			if interval, err := time.ParseDuration(text); err != nil || interval < 0 {
				return errors.New("give a time such as 90s or 30m")
			}
			f.interval = text
			return nil
		})
	flags.BoolVar(&f.restart, "restart", false, "resume from the newest whole checkpoint")
}

// settings returns the runtime's variables for the flags that were given.
func (f *checkpointFlags) settings(launches int) (map[string]string, error) {
	settings := map[string]string{checkpoint.EnvInterval: f.interval}
	switch {
	case f.folder == "" && os.Getenv(checkpoint.EnvFolder) == "" && (f.restart || f.interval != ""):
		return nil, errors.New("--restart and --checkpoint-interval need a folder; add --checkpoint DIR")
	case f.restart && launches > 1:
		return nil, errors.New("--restart resumes one launch; leave out --launches")
	case f.restart:
		settings[checkpoint.EnvRestart] = "1"
	}
	var err error
	if f.folder != "" {
		settings[checkpoint.EnvFolder], err = filepath.Abs(f.folder)
	}
	return settings, err
}
