package application

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/endpoint"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const (
	maxStepReply = 16 << 20
	// maxQuote is how much of a failure's output goes into its error.
	maxQuote = 500
)

// Exec runs a command in the target, or in one of its side services, and
// returns what it printed. Any exit status but 0 is an error.
type Exec func(ctx context.Context, service string, command []string) (string, error)

// StepRunner runs steps against one instance, and keeps what they capture.
type StepRunner struct {
	programs.Session
	to   endpoint.Endpoint
	exec Exec
}

// NewStepRunner returns a StepRunner with an empty cookie jar.
func NewStepRunner(to endpoint.Endpoint, exec Exec) *StepRunner {
	return &StepRunner{programs.Session{Captured: map[string]string{}, Cookies: map[string]string{}}, to, exec}
}

// answer is a command's output, or a reply.
type answer struct {
	text   string
	header http.Header
	// failure is the exit status or the status code, unless that was a success.
	failure error
}

// Run takes a step. Its error quotes the output of a failure, but never that
// of a success, which may hold a credential that no capture has named yet.
func (r *StepRunner) Run(ctx context.Context, step programs.Step) error {
	ctx, cancel := context.WithTimeoutCause(ctx, step.Timeout, fmt.Errorf("it took longer than %v", step.Timeout))
	defer cancel()
	got, err := r.ask(ctx, step)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		return err
	case got.failure != nil && !matches(step.Tolerate, got.text) && !matches(step.Tolerate, got.failure.Error()):
		if r.to.Private {
			return got.failure
		}
		return fmt.Errorf("%w%s", got.failure, quote(got.text, len(step.Command) > 0))
	case got.failure == nil && step.Require != "" && !matches(step.Require, got.text):
		return fmt.Errorf("its %d bytes of output do not match %q", len(got.text), step.Require)
	}
	for _, capture := range step.Captures {
		value, err := r.capture(capture, got)
		if err == nil {
			r.Captured[capture.Name] = value
		} else if got.failure == nil {
			return fmt.Errorf("capture %q: %w", capture.Name, err)
		}
	}
	return nil
}

// Version returns what the first of the steps to give a value captures, or "". It leaves r as it is.
func (r *StepRunner) Version(ctx context.Context, steps []programs.Step) string {
	for _, step := range steps {
		fresh := NewStepRunner(r.to, r.exec)
		if fresh.Run(ctx, step) != nil {
			continue
		}
		for _, version := range fresh.Captured {
			if strings.TrimSpace(version) != "" {
				return version
			}
		}
	}
	return ""
}

func matches(pattern, text string) bool {
	matched, _ := regexp.MatchString(pattern, text) // the spec has checked it
	return pattern != "" && matched
}

// quote keeps the end of what a command printed, and the start of a reply. It
// cuts between words, since a part of a credential could no longer be hidden.
func quote(text string, fromEnd bool) string {
	words := strings.Fields(text)
	if fromEnd {
		slices.Reverse(words)
	}
	length := 0
	if cut := slices.IndexFunc(words, func(word string) bool { length += len(word) + 1; return length > maxQuote }); cut >= 0 {
		words = append(words[:cut], "...")
	}
	if fromEnd {
		slices.Reverse(words)
	}
	if len(words) == 0 {
		return ""
	}
	return ": " + strings.ToValidUTF8(strings.Join(words, " "), "")
}

func (r *StepRunner) ask(ctx context.Context, step programs.Step) (got answer, err error) {
	if len(step.Command) > 0 {
		got.text, got.failure = r.exec(ctx, step.Service, step.Command)
		return got, nil
	}
	request, err := newRequest(ctx, r.to, spec.Request(step.Request), body(spec.Request(step.Request), 0))
	if err != nil {
		return got, err
	}
	if len(r.Cookies) > 0 && request.Header.Get("Cookie") == "" {
		request.Header.Set("Cookie", r.cookieHeader())
	}
	response, err := roundTrip(r.to, request)
	if err != nil {
		return got, err
	}
	defer response.Body.Close()
	r.keepCookies(response)
	text, err := io.ReadAll(io.LimitReader(response.Body, maxStepReply+1))
	if len(text) > maxStepReply {
		err = fmt.Errorf("its reply is longer than %d MiB", maxStepReply>>20)
	}
	got.text, got.header = string(text), response.Header
	if !isSuccess(response.StatusCode) {
		got.failure = errors.New(describeStatus(r.to, response))
	}
	return got, err
}

// keepCookies goes by name alone. There is one server, and a browser's rules
// would drop the Secure cookies of one that expects TLS in front of it.
func (r *StepRunner) keepCookies(response *http.Response) {
	for _, cookie := range response.Cookies() {
		switch {
		case cookie.MaxAge < 0 || cookie.MaxAge == 0 && !cookie.Expires.IsZero() && cookie.Expires.Before(time.Now()):
			delete(r.Cookies, cookie.Name)
		case cookie.Quoted:
			r.Cookies[cookie.Name] = `"` + cookie.Value + `"`
		default:
			r.Cookies[cookie.Name] = cookie.Value
		}
	}
}

func (r *StepRunner) cookieHeader() string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(r.Cookies)) {
		pairs = append(pairs, name+"="+r.Cookies[name])
	}
	return strings.Join(pairs, "; ")
}

func (r *StepRunner) capture(c programs.Capture, got answer) (string, error) {
	switch {
	case c.Cookie != "":
		names := slices.Sorted(maps.Keys(r.Cookies))
		for _, name := range names {
			if matched, _ := path.Match(c.Cookie, name); matched { // the spec has checked it
				return r.Cookies[name], nil
			}
		}
		return "", fmt.Errorf("no cookie is named %q; the cookies so far are %s", c.Cookie, cmp.Or(strings.Join(names, ", "), "none"))
	case c.Header != "":
		if value := got.header.Get(c.Header); value != "" {
			return value, nil
		}
		return "", fmt.Errorf("the reply has no header %s", c.Header)
	case c.JSON != "":
		return jsonText(got.text, c.JSON)
	case c.Pattern == "":
		return strings.TrimSpace(got.text), nil
	}
	pattern, err := regexp.Compile(c.Pattern)
	if err != nil {
		return "", err
	}
	if match := pattern.FindStringSubmatch(got.text); match != nil {
		return match[len(match)-1], nil
	}
	return "", fmt.Errorf("its %d bytes of output do not match %q", len(got.text), c.Pattern)
}

// jsonText returns a string's value, and anything else as it is written.
func jsonText(document, path string) (text string, err error) {
	field, err := jsonField([]byte(document), path)
	switch {
	case err != nil:
		return "", err
	case string(field) == "null":
		return "", fmt.Errorf("its JSON field %q is null", path)
	case json.Unmarshal(field, &text) == nil:
		return text, nil
	}
	return string(field), nil
}
