package cli

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// parseNumber reads a number as wrk does: 2k is 2,000 and 1M a million.
func parseNumber(text string) (float64, error) {
	digits, scale := text, 1.0
	if cut, found := strings.CutSuffix(strings.ToLower(text), "k"); found {
		digits, scale = cut, 1e3
	} else if cut, found := strings.CutSuffix(text, "M"); found {
		digits, scale = cut, 1e6
	}
	n, err := strconv.ParseFloat(digits, 64)
	if err != nil || math.IsNaN(n) || n < 0 || n*scale > 1e15 {
		return 0, fmt.Errorf("%q is not a number such as 500 or 2k", text)
	}
	return n * scale, nil
}

// count is a flag for a positive whole number.
type count int

func (c *count) String() string { return strconv.Itoa(int(*c)) }
func (*count) Type() string     { return "N" }

func (c *count) Set(text string) error {
	n, err := parseNumber(text)
	if err == nil && (n < 1 || n != math.Trunc(n)) {
		err = errors.New("it must be a whole number of at least 1")
	}
	*c = count(n)
	return err
}

// span is a flag for a duration. As in wrk, a bare number is seconds.
type span time.Duration

func (*span) Type() string { return "duration" }

func (s *span) String() string {
	if *s == 0 {
		return ""
	}
	return time.Duration(*s).String()
}

func (s *span) Set(text string) error {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 {
		return errors.New("it must be a duration such as 500ms, 30s or 5m")
	}
	*s = span(d)
	return nil
}

// parseRate sets a schedule's rates from N, FROM:TO or max.
func parseRate(text string, s *result.Schedule) error {
	if text == "max" {
		s.Closed = true
		return nil
	}
	from, to, ramps := strings.Cut(text, ":")
	if !ramps {
		to = from
	}
	var fromErr, toErr error
	s.From, fromErr = parseNumber(from)
	s.To, toErr = parseNumber(to)
	if fromErr != nil || toErr != nil {
		return fmt.Errorf("--rate is N, FROM:TO or max, in requests a second, not %q", text)
	}
	return nil
}

// parseShare reads 10% or 0.1. It refuses a bare 10, which as a share would let everything pass.
func parseShare(text string) (float64, error) {
	digits, isPercent := strings.CutSuffix(text, "%")
	n, err := parseNumber(digits)
	switch {
	case err != nil:
		return 0, errors.New("it must be a share, such as 10% or 0.1")
	case isPercent:
		// Dividing by 100 would put 0.7% just under 0.007.
		return strconv.ParseFloat(strconv.FormatFloat(n, 'f', -1, 64)+"e-2", 64)
	case n >= 1:
		return 0, fmt.Errorf("a bare number is a share below 1: write %v%% or %v", n, n/100)
	}
	return n, nil
}
