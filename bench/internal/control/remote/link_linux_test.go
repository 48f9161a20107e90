package remote

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testfleet"
)

func TestStart(t *testing.T) {
	t.Parallel()
	f := testfleet.Start(t)
	h := ready(t, configOf(f, testfleet.Target), quick())

	args := []string{"", "a b", "it's", `"$HOME" \ !x`, "`id`; *", "two\nlines", "-n"}
	if got, want := output(t, h, `printf '%s|' "$@"`, args...), strings.Join(args, "|")+"|"; got != want {
		t.Errorf("arguments arrived as %q, want %q", got, want)
	}

	ctx, cancel := context.WithCancel(t.Context())
	var links []io.ReadWriteCloser
	for range 4 {
		link, err := h.Start(ctx, "-c", "cat")
		must(t, err)
		links = append(links, link)
	}
	cancel() // they outlive it
	for i, link := range links {
		want := bytes.Repeat([]byte{0, '\r', '\n', byte(i), 0xff}, 100_000)
		go func() { _, _ = link.Write(want) }()
		got := make([]byte, len(want))
		if _, err := io.ReadFull(link, got); err != nil || !bytes.Equal(got, want) {
			t.Errorf("link %d did not echo: %v", i, err)
		}
		must(t, errors.Join(link.Close(), link.Close()))
	}

	// More than a server allows at once, so each must have been given back.
	for range 12 {
		output(t, h, ":")
	}
}

func TestCloseWaitsForTheAgent(t *testing.T) {
	t.Parallel()
	f := testfleet.Start(t)
	h := ready(t, configOf(f, testfleet.Target), quick())
	must(t, start(t, h, "cat; sleep 0.2; touch /run/cleaned").Close())
	_, err := f.Exec(testfleet.Target, "test", "-e", "/run/cleaned")
	must(t, err)

	err = start(t, h, "cat; seq 10000 >&2; echo last words >&2; exit 3").Close()
	wantError(t, err, nil, "status 3", "last words")
	if len(err.Error()) > 2200 {
		t.Errorf("the error is %d bytes long", len(err.Error()))
	}
}

func TestCloseKillsAStuckAgent(t *testing.T) {
	t.Parallel()
	f := testfleet.Start(t)
	hasty := quick()
	hasty.exit = 100 * time.Millisecond
	for _, host := range []string{testfleet.Target, testfleet.Origin2} {
		link := start(t, ready(t, configOf(f, host), hasty), "trap '' TERM HUP; echo; exec sleep 100")
		_, err := link.Read(make([]byte, 1))
		must(t, err)
		blocked := block(link)
		wantError(t, link.Close(), nil, "was killed")
		<-blocked
		<-blocked
		eventually(t, "the agent is gone", func() bool { return len(f.Processes(host)) == 0 })
	}
}

// block leaves a Read and a Write waiting on an agent that does neither, and yields their errors.
func block(link io.ReadWriter) <-chan error {
	errs := make(chan error, 2)
	go func() {
		_, err := link.Read(make([]byte, 1))
		errs <- err
	}()
	go func() {
		_, err := link.Write(make([]byte, 4*bigSize))
		errs <- err
	}()
	return errs
}

func TestDeadAgentIsNotALostLink(t *testing.T) {
	t.Parallel()
	f := testfleet.Start(t)
	h := ready(t, configOf(f, testfleet.Origin2), quick())
	link := start(t, h, "kill -KILL $$")
	blocked := block(link)
	for range 2 {
		if err := <-blocked; err == nil || errors.Is(err, errLinkLost) || h.Err() != nil {
			t.Errorf("got %v, and the link has error %v", err, h.Err())
		}
	}
	wantError(t, link.Close(), nil, "KILL")

	must(t, h.Close())
	if err := h.Err(); err == nil || errors.Is(err, errLinkLost) {
		t.Errorf("after Close: %v", err)
	}
}

func TestLostLink(t *testing.T) {
	silence := func(f *testfleet.Fleet, host string) { f.Silence(host) }
	for name, tc := range map[string]struct {
		host, victim string
		fault        func(*testfleet.Fleet, string)
	}{
		"silent":                  {testfleet.Target, testfleet.Target, silence},
		"silent behind a bastion": {testfleet.Origin4, testfleet.Origin4, silence},
		"silent bastion":          {testfleet.Origin4, testfleet.Bastion, silence},
		"killed":                  {testfleet.Target, testfleet.Target, (*testfleet.Fleet).Kill},
		"killed behind a bastion": {testfleet.Origin4, testfleet.Origin4, (*testfleet.Fleet).Kill},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := testfleet.Start(t)
			timing := watchful()
			timing.exit = time.Hour // Close must not wait for it
			h := ready(t, configOf(f, tc.host), timing)
			link := start(t, h, "exec sleep 100")
			blocked := block(link)
			tc.fault(f, tc.victim)
			for range 2 {
				err := <-blocked
				wantError(t, h.Err(), errLinkLost)
				wantError(t, err, errLinkLost)
			}
			wantError(t, link.Close(), errLinkLost)
			_, err := h.Start(t.Context())
			wantError(t, err, errLinkLost)
			wantError(t, h.Remove(t.Context()), errLinkLost)
		})
	}
}

func TestSilenceMidUpload(t *testing.T) {
	for _, host := range []string{testfleet.Target, testfleet.Origin4} {
		t.Run(host, func(t *testing.T) {
			t.Parallel()
			f, agent := testfleet.Start(t), bigAgent(t)
			restore := make(chan func(), 1)
			r := &relay{midway: func() bool { restore <- f.Silence(host); return true }}
			h := connect(t, r.before(t, configOf(f, host)), watchful())
			wantError(t, h.Install(t.Context(), agent), errLinkLost, "no answer")
			(<-restore)()
			must(t, connect(t, configOf(f, host), quick()).Install(t.Context(), agent))
			wantOnly(t, f, host, agent)
		})
	}
}

func TestIdleLinkLives(t *testing.T) {
	t.Parallel()
	f := testfleet.Start(t)
	h := ready(t, configOf(f, testfleet.Origin4), watchful())
	time.Sleep((silentBeats + 3) * watchful().keepalive)
	output(t, h, ":")
}

func TestSilenceIsNoticedInTime(t *testing.T) {
	// The silence may begin just after a beat.
	if worst := (silentBeats + 1) * defaultTiming.keepalive; worst > 15*time.Second {
		t.Errorf("silence may last %v unnoticed", worst)
	}
}
