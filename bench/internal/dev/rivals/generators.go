//go:build linux

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"time"
)

// A tool is one binary of a generator.
type tool struct {
	name, path string
	driver     driver
}

func (t tool) String() string { return t.name }

// standard lists the tools, given the paths of bench and of this program.
func standard(bench, self string) []tool {
	return []tool{
		{"bench", bench, benchLoad{}},
		{"wrk", "wrk", wrk{}},
		{"h2load", "h2load", h2load{}},
		{"vegeta", "vegeta", vegeta{}},
		{"bare", self, builtIn{protoHTTP1}},
		{libraries[protoGRPC].name, self, builtIn{protoGRPC}},
		{libraries[protoWebSocket].name, self, builtIn{protoWebSocket}},
		{libraries[protoHTTP3].name, self, builtIn{protoHTTP3}},
	}
}

// A driver knows one tool's command line and output.
type driver interface {
	supports(w workload) bool
	// args may write the files that the tool needs into the job's folder.
	args(j job) ([]string, error)
	read(ctx context.Context, j job, stdout []byte) (summary, error)
}

// A job is one run of a generator.
type job struct {
	workload
	program, url, dir string
	duration          time.Duration
}

// timeout is long enough for a connection that overflowed the listen queue to try again.
const timeout = "10s"

// A summary is what a generator says of its own run.
type summary struct {
	ok, failed           int64
	latencyUS, sendLagUS *float64 // medians; nil where the tool gives none
}

type benchLoad struct{}

func (benchLoad) supports(workload) bool { return true }

func (benchLoad) args(j job) ([]string, error) {
	rate := "max"
	if j.paced() {
		rate = strconv.Itoa(j.rate)
	}
	args := []string{
		"load", j.url, "--rate", rate, "--duration", j.duration.String(),
		"--connections", strconv.Itoa(j.connections), "--threads", "1", "--timeout", timeout, "--json",
	}
	if j.upload > 0 {
		args = append(args, "--method", "POST", "--body-size", fmt.Sprintf("%dKiB", j.upload>>10))
	}
	// Left out for HTTP/1.1, so that a build without the option can be compared.
	if j.protocol != protoHTTP1 {
		args = append(args, "--protocol", string(j.protocol))
	}
	if j.streams > 0 {
		args = append(args, "--streams", strconv.Itoa(j.streams))
	}
	if j.protocol == protoHTTP3 {
		args = append(args, "-k")
	}
	if j.message > 0 {
		file := filepath.Join(j.dir, "message")
		return append(args, "--body-file", file), os.WriteFile(file, payload(j.message), 0o644)
	}
	return args, nil
}

func (benchLoad) read(_ context.Context, _ job, stdout []byte) (summary, error) {
	type percentiles struct {
		P50 *float64 `json:"p50"`
	}
	var out struct {
		OK      int64            `json:"ok"`
		Failed  map[string]int64 `json:"failed"`
		Latency percentiles      `json:"latency_us"`
		SendLag percentiles      `json:"send_lag_us"`
	}
	if err := json.Unmarshal(stdout, &out); err != nil {
		return summary{}, err
	}
	c := summary{ok: out.OK, latencyUS: out.Latency.P50, sendLagUS: out.SendLag.P50}
	for _, n := range out.Failed {
		c.failed += n
	}
	return c, nil
}

type wrk struct{}

func (wrk) supports(w workload) bool { return w.protocol == protoHTTP1 && !w.paced() }

func (wrk) args(j job) ([]string, error) {
	args := []string{"-t", "1", "-c", strconv.Itoa(j.connections), "-d", seconds(j.duration), "--timeout", timeout, j.url}
	if j.upload == 0 {
		return args, nil
	}
	// With no request function, wrk builds the request once and runs no Lua under load.
	script := filepath.Join(j.dir, "upload.lua")
	lua := fmt.Appendf(nil, "wrk.method = 'POST'\nwrk.body = string.rep('x', %d)\n", j.upload)
	return append([]string{"-s", script}, args...), os.WriteFile(script, lua, 0o644)
}

var (
	wrkRequests     = regexp.MustCompile(`(\d+) requests in `)
	wrkSocketErrors = regexp.MustCompile(`Socket errors: connect (\d+), read (\d+), write (\d+), timeout (\d+)`)
	wrkBadStatus    = regexp.MustCompile(`Non-2xx or 3xx responses: (\d+)`)
)

func (wrk) read(_ context.Context, _ job, stdout []byte) (summary, error) {
	if !wrkRequests.Match(stdout) {
		return summary{}, errNoSummary
	}
	bad := sumOf(wrkBadStatus, stdout)
	return summary{ok: sumOf(wrkRequests, stdout) - bad, failed: bad + sumOf(wrkSocketErrors, stdout)}, nil
}

type h2load struct{}

func (h2load) supports(w workload) bool {
	return (w.protocol == protoHTTP1 || w.protocol == protoHTTP2) && !w.paced() && w.bulk() == 0
}

func (h2load) args(j job) ([]string, error) {
	args := []string{"-t", "1", "-c", strconv.Itoa(j.connections), "-m", strconv.Itoa(j.perConnection()), "-D", seconds(j.duration), j.url}
	if j.protocol == protoHTTP1 {
		args = append([]string{"--h1"}, args...)
	}
	return args, nil
}

var (
	h2loadSucceeded = regexp.MustCompile(`(\d+) succeeded, `)
	h2loadFailed    = regexp.MustCompile(`succeeded, (\d+) failed`) // includes errored and timeout
)

func (h2load) read(_ context.Context, _ job, stdout []byte) (summary, error) {
	if !h2loadFailed.Match(stdout) {
		return summary{}, errNoSummary
	}
	return summary{ok: sumOf(h2loadSucceeded, stdout), failed: sumOf(h2loadFailed, stdout)}, nil
}

type vegeta struct{}

func (vegeta) supports(w workload) bool { return w.protocol == protoHTTP1 && w.bulk() == 0 }

func (vegeta) results(j job) string { return filepath.Join(j.dir, "results.gob") }

func (v vegeta) args(j job) ([]string, error) {
	targets, n := filepath.Join(j.dir, "targets"), strconv.Itoa(j.connections)
	args := []string{
		"attack", "-targets", targets, "-output", v.results(j), "-rate", strconv.Itoa(j.rate),
		"-duration", j.duration.String(), "-timeout", timeout, "-max-body", "0",
		"-connections", n, "-max-connections", n, "-max-workers", n,
	}
	if !j.paced() {
		args = append(args, "-workers", n)
	}
	return args, os.WriteFile(targets, []byte("GET "+j.url+"\n"), 0o644)
}

// read runs vegeta's report step, whose cost is not held against it.
func (v vegeta) read(ctx context.Context, j job, _ []byte) (summary, error) {
	report, err := exec.CommandContext(ctx, j.program, "report", "-type", "json", v.results(j)).Output()
	if err != nil {
		return summary{}, fmt.Errorf("vegeta report: %w", err)
	}
	return parseVegeta(report)
}

func parseVegeta(report []byte) (summary, error) {
	var out struct {
		Requests    int64            `json:"requests"`
		StatusCodes map[string]int64 `json:"status_codes"`
		Latencies   struct {
			MedianNS float64 `json:"50th"`
		} `json:"latencies"`
	}
	if err := json.Unmarshal(report, &out); err != nil {
		return summary{}, err
	}
	ok := out.StatusCodes["200"]
	return summary{ok: ok, failed: out.Requests - ok, latencyUS: new(out.Latencies.MedianNS / 1e3)}, nil
}

var errNoSummary = errors.New("no summary in the output")

// sumOf adds up the groups of the first match, each a run of digits.
func sumOf(pattern *regexp.Regexp, text []byte) int64 {
	var sum int64
	if match := pattern.FindSubmatch(text); match != nil {
		for _, group := range match[1:] {
			n, _ := strconv.ParseInt(string(group), 10, 64)
			sum += n
		}
	}
	return sum
}

func seconds(d time.Duration) string { return strconv.Itoa(int(d.Seconds())) }
