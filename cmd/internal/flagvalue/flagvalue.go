// Package flagvalue holds flag values that say what they take when they are given something else.
package flagvalue

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

// Bounded is a whole number from low to high.
func Bounded(value *int, low, high int) pflag.Value { return bounded{value, low, high} }

type bounded struct {
	value     *int
	low, high int
}

func (b bounded) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < b.low || n > b.high {
		return fmt.Errorf("give a whole number from %d to %d", b.low, b.high)
	}
	*b.value = n
	return nil
}

// String shows no default where the value is out of range, which stands for "not given".
func (b bounded) String() string {
	if *b.value < b.low {
		return ""
	}
	return strconv.Itoa(*b.value)
}

func (bounded) Type() string { return "N" }

// NonEmpty is text for which an unset shell variable must not pass as the default.
func NonEmpty(value *string) pflag.Value { return nonEmpty{value} }

type nonEmpty struct{ value *string }

func (n nonEmpty) Set(text string) error {
	if *n.value = text; text == "" {
		return errors.New("give a value, or leave the flag out")
	}
	return nil
}

func (n nonEmpty) String() string { return *n.value }

func (nonEmpty) Type() string { return "TEXT" }

// OneOf takes one of some words, in any case.
func OneOf(value *string, words ...string) pflag.Value { return choice{value, words} }

type choice struct {
	value *string
	words []string
}

func (c choice) Set(text string) error {
	if text = strings.ToLower(text); !slices.Contains(c.words, text) {
		return fmt.Errorf("use %s", strings.Join(c.words, " or "))
	}
	*c.value = text
	return nil
}

func (c choice) String() string { return *c.value }

func (c choice) Type() string { return strings.Join(c.words, "|") }

// Toggle is a choice between two words, which mean false and true.
func Toggle(value *bool, no, yes string) pflag.Value { return toggle{value, [2]string{no, yes}} }

type toggle struct {
	value *bool
	words [2]string
}

func (t toggle) Set(text string) error {
	var word string
	err := OneOf(&word, t.words[:]...).Set(text)
	*t.value = word == t.words[1]
	return err
}

func (t toggle) String() string {
	if *t.value {
		return t.words[1]
	}
	return t.words[0]
}

func (t toggle) Type() string { return t.words[0] + "|" + t.words[1] }
