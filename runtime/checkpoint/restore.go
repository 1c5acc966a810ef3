package checkpoint

import (
	"errors"
	"fmt"
	"syscall"

	"example.com/osubench/runtime/internal/sys"
	"example.com/osubench/runtime/mpi"
)

// open takes the folder, and restores from it if asked to. It is collective.
func (c *Checkpointer) open(restart bool) (resumed bool, _ error) {
	var all, committed []int
	err := c.onFirstRank(func() (err error) {
		if err = c.folder.lock(); err == nil {
			all, committed, err = c.folder.list()
		}
		if err == nil && len(committed) > 0 && !restart {
			err = fmt.Errorf("%q already holds checkpoints; resume with --restart, or use another folder", c.folder.path)
		}
		return err
	})
	if err != nil {
		return false, err
	}
	if err := c.agree(c.folder.visible()); err != nil {
		return false, err
	}
	counts := []int{append(all, 0)[0], len(committed)}
	if err := mpi.Bcast(c.world, counts, 0); err != nil {
		return false, err
	}
	c.latest, committed = counts[0], append(committed, make([]int, counts[1]-len(committed))...)
	if err := mpi.Bcast(c.world, committed, 0); err != nil {
		return false, err
	}
	if len(committed) == 0 {
		if restart {
			c.say(fmt.Sprintf("there is none in %q yet, so this job starts from the beginning", c.folder.path))
		}
		return false, nil
	}
	return true, c.restoreNewest(committed)
}

func (c *Checkpointer) restoreNewest(committed []int) error {
	var damage error
	for _, number := range committed {
		if damage != nil {
			c.say(damage.Error() + "; falling back to the one before")
		}
		damaged, err := c.restore(number)
		if !damaged {
			return err
		}
		damage = err
	}
	return fmt.Errorf("%w; there is no earlier one", damage)
}

// restore loads a checkpoint on all ranks, and reports whether its error is damage.
func (c *Checkpointer) restore(number int) (damaged bool, _ error) {
	var seals []seal
	var own error
	if c.world.Rank() == 0 {
		seals, own = readManifest(c.folder.manifest(number), c.world.Size())
	}
	if damaged, err := c.verdict(number, own); err != nil {
		return damaged, err
	}
	mine := make([]seal, 1)
	if err := mpi.Scatter(c.world, sys.Bytes(mine), sys.Bytes(seals), 0); err != nil {
		return false, err
	}
	l, own := readRankFile(c.folder.rankFile(number, c.world.Rank()), mine[0], c.items)
	if damaged, err := c.verdict(number, own); err != nil {
		return damaged, err
	}
	if err := c.adopt(l); err != nil {
		own = unfit{err}
	}
	if _, err := c.verdict(number, own); err != nil {
		return false, err
	}
	c.good = number
	c.say(fmt.Sprintf("resumed from %q", c.folder.entry(number)))
	return false, nil
}

// verdict is agree for what the ranks found in a checkpoint. A job that falls back
// deletes the newer one at its next save, so only certain damage counts as damage.
func (c *Checkpointer) verdict(number int, own error) (damaged bool, _ error) {
	entry := c.folder.entry(number)
	var refusal error
	if _, isUnfit := errors.AsType[unfit](own); isUnfit {
		refusal = fmt.Errorf("%q does not fit this job: %w", entry, own)
	} else if errno, ok := errors.AsType[syscall.Errno](own); ok && errno != syscall.ENOENT && errno != syscall.ENOTDIR {
		refusal = fmt.Errorf("%q could not be read: %w; try again, or move it away to resume from the one before", entry, own)
	}
	if err := c.agree(refusal); err != nil {
		return false, err
	}
	if err := c.agree(own); err != nil {
		return true, fmt.Errorf("%q is damaged: %w", entry, err)
	}
	return false, nil
}

func (c *Checkpointer) adopt(l *loaded) error {
	for _, it := range c.items {
		if it.adopt == nil {
			continue
		}
		if err := it.adopt(l.items[it.name]); err != nil {
			return fmt.Errorf("decode %q: %w", it.name, err)
		}
	}
	return mpi.Redeliver(c.world, l.messages)
}
