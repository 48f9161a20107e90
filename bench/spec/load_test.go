package spec_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func limitsNamed(name string) string {
	return fmt.Sprintf("limits %q {\n  cpus = 2\n  memory = \"1GiB\"\n}\n", name)
}

func TestEveryProfileSetting(t *testing.T) {
	s := load(t, writeFiles(t, t.TempDir(), files{"corps é.bin": "a\r\n\xff\x00z", "specs/a.hcl": `
profile "été 1" {
  connections    = "12"
  threads        = 3
  timeout        = "1m30s"
  deadline       = "500ms"
  warmup         = 0
  cooldown       = "3s"
  hold           = "10s"
  stop_early     = false
  reference_rate = 20
  reference_band = 0.1
  tls            = 1.2
  access_log     = true
  error_budget   = 0
  relax          = ["cache", "reuse"]
  origins        = "nginx"
  ramp {
    from     = 0
    to       = 2 * 50
    duration = "90s"
    arrivals = "poisson"
    seed     = 7
  }
  objective {
    p99    = "1s"
    errors = 0.05
  }
  request {
    method    = "PUT"
    path      = "/a?b=c"
    headers   = { Host = "example.test:8080", X-Try = 1 }
    body_file = "../corps é.bin"
    chunked   = true
  }
  expect {
    status     = 201
    echo       = "tail"
    tail_bytes = 6
  }
}`}))
	equal(t, s.Profiles["été 1"], spec.Profile{
		Name: "été 1", Connections: 12, Threads: 3,
		Timeout: 90 * time.Second, Deadline: 500 * time.Millisecond, Cooldown: 3 * time.Second, Hold: 10 * time.Second,
		Ramp:      spec.Ramp{To: 100, Duration: 90 * time.Second, Poisson: true, Seed: 7},
		Reference: spec.Reference{Rate: 20, Band: 0.1},
		Objective: spec.Objective{P99: time.Second, Errors: 0.05},
		Request: spec.Request{
			Method: "PUT", Path: "/a?b=c", Headers: map[string]string{"Host": "example.test:8080", "X-Try": "1"},
			Body: []byte("a\r\n\xff\x00z"), Chunked: true,
		},
		Expect: spec.Expect{Status: 201, Echo: "tail", TailBytes: 6},
		TLS:    "1.2", AccessLog: true,
		Relax:   []spec.Check{"cache", "reuse"},
		Origins: s.Origins["nginx"],
	})
	validateAll(t, s)
}

func TestFolders(t *testing.T) {
	dir := writeFiles(t, t.TempDir(), files{
		"a.hcl":               limitsNamed("one_cpu"),
		"deep/er/b.hcl.json":  `{"limits": {"json": {"cpus": "2", "memory": "512m"}}}`,
		".terraform.lock.hcl": "provider {}",
		".git/c.hcl":          "{",
		"main.tf":             "{",
	})
	s := load(t, dir, filepath.Join(dir, "a.hcl"))
	equal(t, s.Limits["one_cpu"].CPUs, 2)
	equal(t, s.Limits["half_cpu"].CPUs, 0.5)
	equal(t, s.Limits["json"].Memory, 512<<20)

	writeFiles(t, dir, files{"z.hcl": "\n" + limitsNamed("one_cpu")})
	_, err := spec.Load(dir, t.TempDir(), filepath.Join(dir, "absent.hcl"))
	wantError(t, err, `z.hcl:2: limits "one_cpu" is already declared at`, "a.hcl:1", "contains no *.hcl", "absent.hcl")
}

func TestReplacedPoolReachesBuiltinProfiles(t *testing.T) {
	s := load(t, writeFiles(t, t.TempDir(), files{"a.hcl": "origins \"embedded\" {\n count = 2\n bodies = { \"/1k\" = 1000 }\n}"}))
	equal(t, s.Profiles["c1k"].Origins, spec.OriginPool{Name: "embedded", Count: 2, Bodies: map[string]int64{"/1k": 1000}})
}

func TestSpecsAsPeopleSaveThem(t *testing.T) {
	const text = `target "café" {
  process {
    command = ["x"]
    file "x.conf" { template = "mes modèles/x.tftpl" }
  }
}
`
	want := spec.Program{
		Source:    "  process {\n    command = [\"x\"]\n    file \"x.conf\" { template = \"mes modèles/x.tftpl\" }\n  }\n",
		Templates: map[string]string{"mes modèles/x.tftpl": "a\n${listen.port}\n"},
	}
	for name, save := range map[string]func(string) string{
		"plain":      func(s string) string { return s },
		"CRLF":       strings.NewReplacer("\n", "\r\n").Replace,
		"BOM":        func(s string) string { return "\ufeff" + s },
		"decomposed": strings.NewReplacer("é", "e\u0301").Replace,
		"UTF-16": func(s string) string {
			encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
			return encoded
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := load(t, writeFiles(t, t.TempDir(), files{"a.hcl": save(text), "mes modèles/x.tftpl": save("a\n${listen.port}\n")}))
			equal(t, s.Targets["café"].Process, want)
		})
	}
}

func TestFleetPaths(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	const key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"
	writeFiles(t, home, files{"lab/a.hcl": `
fleet "f" {
  host "a" {
    role             = "generator"
    address          = "2001:db8::1"
    private_key_file = "keys/id"
  }
  host "b" {
    role             = "target"
    address          = "proxy.test:2222"
    user             = "bench"
    private_key_file = "~/id"
    host_key         = "` + key + `"
  }
}`})
	equal(t, load(t, "~/lab").Fleets["f"].Hosts, []spec.Host{
		{Name: "a", Role: spec.GeneratorRole, Login: spec.Login{Address: "2001:db8::1", PrivateKeyFile: filepath.Join(home, "lab", "keys", "id")}},
		{Name: "b", Role: spec.TargetRole, Login: spec.Login{Address: "proxy.test:2222", User: "bench", PrivateKeyFile: filepath.Join(home, "id"), HostKey: key}},
	})
}

func TestLookup(t *testing.T) {
	s := load(t)
	p, err := s.Profile("c1k")
	if err != nil || p.Connections != 1000 {
		t.Errorf("got %+v, %v", p, err)
	}
	_, err = s.Profile("quik")
	wantError(t, err, `unknown profile "quik". Did you mean "quick"?`)
	_, err = s.Target("HAProxy")
	wantError(t, err, `Did you mean "haproxy"?`)
	_, err = s.Limit("one-cpu")
	wantError(t, err, `Did you mean "one_cpu"?`)
	_, err = s.Fleet("production")
	wantError(t, err, `unknown fleet "production". Choose from "local"`)
}

func TestDerivedReference(t *testing.T) {
	for _, c := range []struct {
		from, to          float64
		duration, setting string
		want              spec.Reference
	}{
		{200, 100_000, "300s", "", spec.Reference{Rate: 2000, Band: 0.2}},
		{200, 60_000, "30s", "", spec.Reference{Rate: 5000, Band: 0.5}},
		{0, 1000, "100s", "", spec.Reference{Rate: 50, Band: 0.2}},
		{200, 100_000, "300s", "reference_band = 0.1", spec.Reference{Rate: 4000, Band: 0.1}},
		{200, 60_000, "30s", "reference_rate = 3000", spec.Reference{Rate: 3000, Band: 0.5}},
		{1234, 1234, "10s", "", spec.Reference{Rate: 1234, Band: 0.2}},
		{100, 1033, "2s", "", spec.Reference{Rate: 570, Band: 0.5}},
		{1001, 1003, "60s", "", spec.Reference{Rate: 1002, Band: 0.5}},
	} {
		s := loadText(t, fmt.Sprintf("profile \"p\" {\nconnections = 1\ntimeout = \"1s\"\n%s\nramp {\nfrom = %v\nto = %v\nduration = %q\n}\n}",
			c.setting, c.from, c.to, c.duration))
		equal(t, s.Profiles["p"].Reference, c.want)
	}
}

func TestParseSize(t *testing.T) {
	for text, want := range map[string]int64{
		"0": 0, "64": 64, "64B": 64, "1KiB": 1024, "512MB": 512e6, "512m": 512 << 20, "2G": 2 << 30, "512Mi": 512 << 20, "1.5 gib": 3 << 29,
	} {
		if got, err := spec.ParseSize(text); got != want || err != nil {
			t.Errorf("ParseSize(%q) = %d, %v; want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"", "m", "-1", "1,5GiB", "1.000", "1 024", "4 gigs", "9EiB"} {
		if got, err := spec.ParseSize(text); err == nil {
			t.Errorf("ParseSize(%q) = %d; want an error", text, got)
		}
	}
}
