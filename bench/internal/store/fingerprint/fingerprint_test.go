package fingerprint

import (
	"fmt"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// everySetting sets each field that the first release had.
func everySetting() Conditions {
	return Conditions{
		Profile: spec.Profile{
			Name: "p", Connections: 100, Threads: 2, Timeout: time.Second, Deadline: 2 * time.Second, Warmup: 3 * time.Second, Cooldown: 4 * time.Second, Hold: 5 * time.Second,
			Ramp: spec.Ramp{From: 0.5, To: 2e6, Duration: time.Minute, Poisson: true, Seed: 1<<62 + 1}, StopEarly: true,
			Reference: spec.Reference{Rate: 5000, Band: 0.2}, Objective: spec.Objective{P99: time.Millisecond, Errors: 1e-7},
			Request: spec.Request{
				Method: "POST", Path: "/é?a=<b>&c", Headers: map[string]string{"path": "1", "Accept": "&", "method": ""}, Body: []byte("x"), BodySize: 7, Chunked: true,
			},
			Expect: spec.Expect{Status: 201, Echo: "tail", TailBytes: 8}, TLS: "1.3", AccessLog: true, ErrorBudget: 0.01, Relax: []spec.Check{"reuse", "cache"},
			Origins: spec.OriginPool{
				Name: "o", Count: 4, Bodies: map[string]int64{"/b": 2, "/a": 1},
				Process: spec.Program{Source: "process {}", Templates: map[string]string{"vars": "1", "source": "2"}, Vars: "{}"},
			},
		},
		Limits: spec.Limits{Name: "l", CPUs: 0.5, Memory: 1 << 30, CPUPeriod: 10 * time.Millisecond},
		Rig: result.Rig{Shared: true, Hosts: []result.Host{
			{Role: "generator", Machine: result.Machine{Arch: "amd64"}, CPUs: []int{0, 1}}, {Role: "target", Machine: result.Machine{Arch: "arm64"}, CPUs: []int{2}},
		}},
	}
}

// Stored results are compared by these values, which the first release gave. If a new field moves one, give that field omitzero.
func TestFingerprintsKeepTheirValues(t *testing.T) {
	external, load, task := everySetting(), everySetting(), everySetting()
	external.External, external.Limits = true, spec.Limits{}
	load.Scenario = &spec.Scenario{
		Name: "s", Fixtures: []string{"f"}, Request: spec.Request{Method: "GET", Path: "/"}, Reply: spec.Reply{Status: 200, Contains: "x", JSONLength: new(0), JSONField: "a"},
		Load: &spec.ScenarioLoad{Connections: 4, Ramp: spec.Ramp{Duration: time.Second}, Requests: 9, Warmup: 1, Timeout: 2, ErrorBudget: 0.1},
	}
	load.Fixtures = []spec.Fixture{{Name: "f", File: &spec.Content{Size: 1}}}
	task.Scenario = &spec.Scenario{Task: &spec.Task{Runs: 3, Timeout: 1, Credit: "f", Reset: spec.Reset{Remove: []string{"a"}}, Check: spec.DiskCheck{Paths: []string{"a"}}}}
	for name, c := range map[string]struct{ got, want string }{
		"a profile":           {Of(everySetting()), "v1-86bb1b1d058a0087"},
		"an external server":  {Of(external), "v1-60ccf05437572c89"},
		"a load":              {Of(load), "v1-6092825c5b70ae32"},
		"a task":              {Of(task), "v1-b8c1ad7d80faa306"},
		"nothing":             {Of(Conditions{}), "v1-979e23ecbe0b3410"},
		"an origin's process": {fmt.Sprintf("%.8x", Digest(everySetting().Profile.Origins.Process)), "df1fd8ab4f88474e"},
	} {
		if c.got != c.want {
			t.Errorf("%s gives %s, want %s", name, c.got, c.want)
		}
	}
}

func TestTheOrderOfFieldsDoesNotMatter(t *testing.T) {
	type shuffled struct {
		Zebra int `json:"zebra"`
		Band  int `json:"band"`
		Ant   int `json:"ant"`
		Rate  int `json:"rate"`
	}
	if got, want := string(encode(shuffled{1, 2, 3, 4}, ".profile.reference")), `{"rate":4,"band":2,"ant":3,"zebra":1}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
