//go:build linux

package main

import (
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) {
	// The harness starts its own program, which here is the test binary.
	if findSubcommand(os.Args[1:]) != nil {
		main()
		return
	}
	goleak.VerifyTestMain(m)
}

func TestExtraBinariesTakePart(t *testing.T) {
	o, err := parseOptions(io.Discard, strings.Fields("-tools bench,wrk -extra old=bin/old -baseline old"))
	if got := names(o.tools); err != nil || !slices.Equal(got, []string{"bench", "wrk", "old"}) {
		t.Errorf("tools %v, error %v", got, err)
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	for _, args := range []string{
		"-cases c2k", "-tools ab", "-rounds 0", "-duration 1500ms", "-extra old", "-extra wrk=bin/old", "-baseline old", "c100",
	} {
		if _, err := parseOptions(io.Discard, strings.Fields(args)); err == nil {
			t.Errorf("%s was accepted", args)
		}
	}
}
