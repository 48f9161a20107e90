//go:build linux

package sampler

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/pprof/profile"
	"go.uber.org/goleak"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	out, err := exec.Command(testparts.Program(t, program), args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, out)
	}
	return string(out)
}

// compile builds spin.c under that name, with frame pointers, in a folder that every user can read.
func compile(t *testing.T, name string, flags ...string) string {
	t.Helper()
	testparts.Root(t) // some hosts let nobody else sample
	path := filepath.Join(testparts.DiskDir(t), name)
	run(t, "gcc", append([]string{"-O1", "-fno-omit-frame-pointer", "-pthread", "-o", path, "testdata/spin.c"}, flags...)...)
	return path
}

// A target is a running program of testdata.
type target struct {
	pid    int
	input  io.WriteCloser
	output *bufio.Reader
	cmd    *exec.Cmd
}

func launch(t *testing.T, cmd *exec.Cmd) *target {
	t.Helper()
	input, err := cmd.StdinPipe()
	check(t, err)
	output, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	running := &target{input: input, output: bufio.NewReader(output), cmd: cmd}
	t.Cleanup(running.end)
	_, err = fmt.Fscanln(running.output, &running.pid)
	check(t, err)
	return running
}

func (r *target) work(t *testing.T) {
	t.Helper()
	_, err := fmt.Fprintln(r.input)
	check(t, err)
	_, err = r.output.ReadString('\n')
	check(t, err)
}

func (r *target) end() {
	r.input.Close()
	_ = r.cmd.Wait() // it may have been waited for
}

func (r *target) start(t *testing.T) *Sampler {
	t.Helper()
	s, err := Start([]int{r.pid}, nil)
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func (r *target) sample(t *testing.T) sampled {
	t.Helper()
	s := r.start(t)
	r.work(t)
	return stop(t, s)
}

func sampleProgram(t *testing.T, path string, args ...string) sampled {
	t.Helper()
	return launch(t, exec.Command(path, args...)).sample(t)
}

// sampled is a capture, with each stack as "file:inner file:outer ".
type sampled struct {
	Capture
	profile *profile.Profile
	stacks  map[string]int64
	total   int64
}

func stop(t *testing.T, s *Sampler) sampled {
	t.Helper()
	capture, err := s.Stop()
	check(t, err)
	parsed, err := profile.ParseData(capture.Profile)
	check(t, err)
	got := sampled{Capture: capture, profile: parsed, stacks: map[string]int64{}}
	for _, sample := range parsed.Sample {
		var stack strings.Builder
		for _, location := range sample.Location {
			for _, line := range location.Line {
				fmt.Fprintf(&stack, "%s:%s ", location.Mapping.File, line.Function.Name)
			}
		}
		got.stacks[stack.String()] += sample.Value[0]
		got.total += sample.Value[0]
	}
	return got
}

// share is that of the samples whose stack holds the text.
func (s sampled) share(text string) float64 {
	var found int64
	for stack, count := range s.stacks {
		if strings.Contains(stack, text) {
			found += count
		}
	}
	return share(found, s.total)
}

func (s sampled) want(t *testing.T, text string, atLeast float64) {
	t.Helper()
	if got := s.share(text); got < atLeast {
		t.Errorf("%q is in %.2f of the samples, want %.2f or more: %v", text, got, atLeast, s.stacks)
	}
}

func (s sampled) gap(code string) string {
	if at := slices.IndexFunc(s.Gaps, func(g store.Gap) bool { return g.Code == code }); at >= 0 {
		return s.Gaps[at].Message
	}
	return ""
}

func (s sampled) wantGap(t *testing.T, code string, words ...string) {
	t.Helper()
	wantWords(t, s.gap(code), words...)
}

func wantWords(t *testing.T, message string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(message, word) {
			t.Errorf("%q lacks %q", message, word)
		}
	}
	if strings.Contains(message, "/") {
		t.Errorf("%q holds a path", message)
	}
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	return content
}
