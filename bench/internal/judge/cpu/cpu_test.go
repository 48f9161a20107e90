package cpu

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/pprof/profile"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

const period = 500 * time.Microsecond

// program gives the microseconds per request of each stack, written outermost first. A frame's file follows an @.
type program map[string]float64

// turnOf stores a program's samples as a turn that answered some requests. Without random, their counts are exact.
func turnOf(t *testing.T, p program, requests int64, random *rand.Rand) store.Turn {
	t.Helper()
	file := &profile.Profile{SampleType: []*profile.ValueType{{Type: "samples", Unit: "count"}, {Type: "cpu", Unit: "nanoseconds"}}}
	for _, stack := range slices.Sorted(maps.Keys(p)) {
		count := p[stack] * float64(requests) / float64(period.Microseconds())
		if random != nil {
			count = distuv.Poisson{Lambda: count * math.Exp(0.04*random.NormFloat64()), Src: random}.Rand()
		}
		sample := &profile.Sample{Value: []int64{int64(count), int64(count) * int64(period)}}
		for _, frame := range slices.Backward(strings.Fields(stack)) {
			name, in, _ := strings.Cut(frame, "@")
			id := uint64(len(file.Location) + 1)
			mapping, function := &profile.Mapping{ID: id, File: in}, &profile.Function{ID: id, Name: name}
			location := &profile.Location{ID: id, Mapping: mapping, Line: []profile.Line{{Function: function}}}
			file.Mapping, file.Function, file.Location = append(file.Mapping, mapping), append(file.Function, function), append(file.Location, location)
			sample.Location = append(sample.Location, location)
		}
		file.Sample = append(file.Sample, sample)
	}
	var data bytes.Buffer
	if err := file.Write(&data); err != nil {
		t.Fatal(err)
	}
	load := result.Load{Windows: []result.Window{{Counts: result.Counts{Scheduled: requests, Sent: requests, OK: requests}}}}
	return store.Turn{Ending: store.Completed, Stages: []store.Stage{{Load: load}}, Sampling: &store.Sampling{Profile: data.Bytes(), File: "cpu.pprof"}}
}

func TestAProfileIsInMicrosecondsPerRequest(t *testing.T) {
	turn := turnOf(t, program{
		"main walk walk": 10, "main": 1, "main seal@libssl.so.3": 6, "main write@libc.so.6": 0.5, "main write@libc.so.6 send@[kernel]": 20,
	}, 10_000, nil)
	p := Profile(turn)
	if got := []float64{*p.Total, *p.Program, *p.Libraries, *p.Kernel, float64(p.Samples)}; !slices.Equal(got, []float64{37.5, 11, 6.5, 20, 750}) {
		t.Errorf("the split is %v", got)
	}
	want := "[{libssl.so.3 6} {libc.so.6 0.5}] [{{send kernel} 20 20} {{walk program} 10 10} {{seal library} 6 6} {{main program} 1 37.5} {{write library} 0.5 20.5}]"
	if got := fmt.Sprint(p.ByLibrary, p.Functions); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	frames := seq.Map(p.Flame, func(f analysis.Frame) string { return fmt.Sprint(f.Depth, f.Name, f.Total) })
	if diff := cmp.Diff([]string{"0main37.5", "1seal6", "1walk10", "2walk10", "1write20.5", "2send20"}, frames); diff != "" {
		t.Error(diff)
	}

	turn.Sampling.Gaps = []store.Gap{{Code: store.NoKernel}}
	if p := Profile(turn); p.Kernel != nil {
		t.Errorf("a kernel that was not sampled takes %v", *p.Kernel)
	}
}

func TestNoFiguresWithoutAWholeProfile(t *testing.T) {
	for want, spoil := range map[string]func(*store.Turn){
		"damaged":        func(turn *store.Turn) { turn.Sampling.Profile = turn.Sampling.Profile[:20] },
		"missing":        func(turn *store.Turn) { turn.Sampling.Profile = nil },
		"signal: killed": func(turn *store.Turn) { turn.Ending, turn.Cause = store.Crashed, "signal: killed" },
		"ended before":   func(turn *store.Turn) { turn.Ending = "" },
		"500 of 10,000": func(turn *store.Turn) {
			turn.Stages[0].Windows[0].OK, turn.Stages[0].Windows[0].Failed = 9500, map[result.Class]int64{result.Status: 500}
		},
		"set the sysctl": func(turn *store.Turn) {
			turn.Sampling.Gaps = []store.Gap{{Code: store.Denied, Message: "set the sysctl"}}
		},
	} {
		turn := turnOf(t, program{"main": 50}, 10_000, nil)
		spoil(&turn)
		if p := Profile(turn); p.Total != nil || len(p.Functions)+len(p.Flame) > 0 || len(p.Reasons) != 1 || !strings.Contains(p.Reasons[0].Message, want) {
			t.Errorf("%s: got %+v", want, p)
		}
	}
}

func TestAFlameGraphKeepsItsWidestFrames(t *testing.T) {
	p := program{}
	for i := range 600 {
		p[fmt.Sprintf("f%d a b c", i)] = float64(1000 + i)
	}
	flame := Profile(turnOf(t, p, 1000, nil)).Flame
	if len(flame) != mostFrames || slices.ContainsFunc(flame, func(f analysis.Frame) bool { return f.Total < 1225 }) {
		t.Errorf("it has %d frames", len(flame))
	}
}

const (
	serve  = "runtime.goexit net/http.serve "
	handle = serve + "main.handle "
)

// proxy takes 60 µs, of which wrap is called by its handler and calls the rest.
func proxy(wrap string, further program) program {
	p := program{serve + "net/http.read syscall.read recv@[kernel]": 8, "runtime.gcWorker runtime.scan": 6, handle + "main.parseHeaders strings.ToLower": 2}
	for i := range 40 {
		p[fmt.Sprintf("%s%s net/http/httputil.ServeHTTP net/http.step%d", handle, wrap, i)] = 0.5
		p[fmt.Sprintf("%s%s net/http/httputil.ServeHTTP net/http.step%d runtime.mallocgc", handle, wrap, i)] = 0.1
	}
	p[handle+wrap+" net/http/httputil.ServeHTTP syscall.write send@[kernel]"] = 20
	maps.Copy(p, further)
	return p
}

func diffOf(t *testing.T, seed uint64, rounds int, base, target program) *analysis.CPUDiff {
	t.Helper()
	var all Rounds
	random := rand.New(rand.NewPCG(seed, 3))
	for round := range rounds {
		for i, p := range []program{base, target} {
			turn := turnOf(t, p, 12_000, random)
			// In every other round the machine has a third of its speed.
			turn.Stages[0].Windows[0].Counts = []result.Counts{{Sent: 24_000, OK: 24_000}, {Sent: 8000, OK: 8000}}[round%2]
			turn.Round, turn.Pairing = round, &store.Pairing{IsBase: i == 0}
			all.Add(turn)
		}
	}
	return all.Diff()
}

func TestTheFunctionThatWasAddedComesFirst(t *testing.T) {
	for name, c := range map[string]struct {
		target program
		want   string
		change float64
	}{
		"with work of its own": {proxy("", program{handle + "main.audit": 3}), "main.audit", 3},
		"that calls a library": {proxy("", program{handle + "main.audit crypto/sha256.Sum crypto/sha256.block": 6}), "main.audit", 6},
		"that calls old code": {
			proxy("", program{handle + "main.audit runtime.mallocgc": 2, handle + "main.audit syscall.write send@[kernel]": 3, handle + "main.audit": 1}), "main.audit", 6,
		},
		"under a hook that cost nothing": {proxy("", program{handle + "main.hook main.audit crypto/sha256.block": 6}), "main.audit", 6},
		"in a goroutine":                 {proxy("", program{"runtime.goexit sync.Go main.audit": 6}), "main.audit", 6},
		"as middleware":                  {proxy("main.audit", program{handle + "main.audit": 6}), "main.audit", 6},
		"as middleware with a library":   {proxy("main.audit", program{handle + "main.audit crypto/sha256.Sum crypto/sha256.block": 6}), "main.audit", 6},
		"beside a new wrapper":           {proxy("main.wrap", program{handle + "main.wrap main.audit crypto/sha256.block": 6}), "main.audit", 6},
		"in C":                           {proxy("", program{"loop audit_request SHA256@libcrypto.so.3": 6}), "audit_request", 6},
		"in Rust":                        {proxy("", program{"a::hook <a::Audit>::call sha2::compress": 6}), "<a::Audit>::call", 6},
		"an old one that does more":      {proxy("", program{handle + "main.parseHeaders strings.ToLower": 8}), "main.parseHeaders", 6},
	} {
		for seed := range uint64(5) {
			moved := diffOf(t, seed, 4, proxy("", nil), c.target).Moved
			if len(moved) != 1 || moved[0].Name != c.want || math.Abs(moved[0].Change()-c.change) > 0.25*c.change {
				t.Errorf("%s, seed %d: got %+v", name, seed, moved)
			}
		}
	}
}

func TestOldWorkUnderANewNameIsNotListed(t *testing.T) {
	for name, sides := range map[string][2]program{
		"renamed":             {{"loop route": 60}, {"loop dispatch": 60, "loop audit": 35}},
		"renamed, as caller":  {{"loop route": 60}, {"loop dispatch": 60, "loop dispatch audit": 35}},
		"with its own callee": {{"loop route": 20, "loop route hash": 60}, {"loop dispatch": 20, "loop dispatch digest": 60, "loop audit": 35}},
		"inlined":             {{"loop": 1, "loop route": 60}, {"loop": 59, "loop audit": 35}},
		"no longer inlined":   {{"loop": 59}, {"loop": 1, "loop route": 60, "loop audit": 35}},
	} {
		for seed := range uint64(5) {
			for _, side := range sides {
				side["loop write@libc.so.6"] = 30
			}
			diff := diffOf(t, seed, 4, sides[0], sides[1])
			if m := diff.Moved; len(m) != 1 || m[0].Name != "audit" || len(diff.Reasons) != 1 || !strings.Contains(diff.Reasons[0].Message, "route") {
				t.Errorf("%s, seed %d: got %+v and %v", name, seed, m, diff.Reasons)
			}
		}
	}
	for name, target := range map[string]program{
		"slower":          {"loop": 30, "loop dispatch": 100},
		"one of two":      {"loop": 30, "loop dispatch": 60, "loop audit": 60},
		"in another file": {"loop": 30, "loop dispatch@other": 60},
		"somewhere else":  {"loop": 30, "timer dispatch": 60},
	} {
		if diff := diffOf(t, 1, 4, program{"loop": 30, "loop route": 60}, target); len(diff.Reasons) > 0 || len(diff.Moved) < 2 {
			t.Errorf("%s: got %+v and %v", name, diff.Moved, diff.Reasons)
		}
	}
}

func TestAFunctionThatWasRemovedIsAGain(t *testing.T) {
	diff := diffOf(t, 1, 4, proxy("", program{handle + "main.audit crypto/sha256.block": 6}), proxy("", nil))
	if m := diff.Moved; len(m) != 1 || m[0].Name != "main.audit" || m[0].Target != 0 || m[0].Caller != "main.handle" || m[0].Callee != "crypto/sha256.block" {
		t.Errorf("got %+v", m)
	}
	if !slices.ContainsFunc(diff.Flame, func(f analysis.Frame) bool { return f.Name == "main.audit" && f.Total == 0 && f.Base > 5 }) {
		t.Error("the graph lacks it")
	}
}

func TestNothingMovesBetweenEqualWork(t *testing.T) {
	for seed := range uint64(20) {
		if moved := diffOf(t, seed, 4, proxy("", nil), proxy("main.wrap", nil)).Moved; len(moved) > 0 {
			t.Errorf("seed %d: got %+v", seed, moved)
		}
	}
}

func TestTwoRoundsNameNoFunction(t *testing.T) {
	if diff := diffOf(t, 1, 2, proxy("", nil), proxy("", program{"main.audit": 30})); len(diff.Moved) > 0 || !slices.ContainsFunc(diff.Reasons, func(r analysis.Reason) bool { return r.Code == "few_rounds" }) {
		t.Errorf("got %+v and %v", diff.Moved, diff.Reasons)
	}
}

func TestAChangeInEverythingNamesNoOutermostFunction(t *testing.T) {
	slower := proxy("", nil)
	for stack := range slower {
		slower[stack] *= 1.2
	}
	for _, m := range diffOf(t, 1, 4, proxy("", nil), slower).Moved {
		if m.Base > 30 {
			t.Errorf("got %+v", m)
		}
	}
}
