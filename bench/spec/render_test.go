package spec_test

import (
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func fullScope() programs.Scope {
	return programs.Scope{
		Listen:    programs.Endpoint{Host: "::1", Port: 80},
		Origins:   []programs.Endpoint{{Host: "127.0.0.1", Port: 81}, {Host: "::1", Port: 82}},
		Workdir:   "/w d",
		Agent:     "/agent",
		AccessLog: "/w d/log",
		TLS:       &programs.TLSFiles{Cert: "c", Key: "k", PEM: "p"},
		Profile:   programs.Profile{Connections: 7, Protocol: "http1", Upstream: "http1", Streams: 1, TLS: "1.2"},
		Limits:    programs.Limits{CPUs: 0.1, Memory: 4 << 30},
	}
}

func render(t *testing.T, p spec.Program, s programs.Scope) programs.Launch {
	t.Helper()
	launch, err := programs.Program(p).Render(s)
	if err != nil {
		t.Fatal(err)
	}
	return launch
}

func TestRenderFromEitherSyntax(t *testing.T) {
	const object = `{
  "command": ["x", "${listen.address}", "${listen.port}"],
  "env": {"CPUS": "${limits.cpus * 10}", "MEMORY": "${limits.memory}"},
  "file": {"conf/a": {"template": "a.tftpl"}, "b": {"content": "${workdir}"}},
  "version": {"command": ["x", "-v"], "pattern": "v(\\S+)"}
}`
	s := load(t, writeFiles(t, t.TempDir(), files{
		"a.tftpl": "%{ for o in origins ~}\n${o.host} $${kept}\n%{ endfor ~}\n",
		"a.hcl": `target "native" {
  process {
    command = ["x", listen.address, listen.port]
    env     = { CPUS = limits.cpus * 10, MEMORY = limits.memory }
    file "conf/a" { template = "a.tftpl" }
    file "b" { content = workdir }
    version {
      command = ["x", "-v"]
      pattern = "v(\\S+)"
    }
  }
}`,
		"b.hcl.json": `{"target": {"object": {"process": ` + object + `}, "array": {"process": [` + object + `]}}}`,
	}))
	for _, name := range []string{"native", "object", "array"} {
		equal(t, render(t, s.Targets[name].Process, fullScope()), programs.Launch{
			Command:        []string{"x", "[::1]:80", "80"},
			Env:            map[string]string{"CPUS": "1", "MEMORY": "4294967296"},
			Files:          files{"conf/a": "127.0.0.1 ${kept}\n::1 ${kept}\n", "b": "/w d"},
			VersionCommand: []string{"x", "-v"},
			VersionPattern: `v(\S+)`,
		})
	}
}

func TestReferenceProxyCommand(t *testing.T) {
	program, scope := load(t).Targets["reference"].Process, fullScope()
	plain := []string{"/agent", "bench-reference-proxy", "-listen", "[::1]:80", "-origins", "127.0.0.1:81,[::1]:82", "-pool", "7"}
	launch := render(t, program, scope)
	equal(t, launch.Command, append(plain, "-tls", "1.2", "-pem", "p", "-access-log", "/w d/log"))
	equal(t, launch.Env, map[string]string{"GOMAXPROCS": "1"})

	scope.TLS, scope.AccessLog = nil, ""
	equal(t, render(t, program, scope).Command, plain)
}

func TestEmptyProgramDoesNotRender(t *testing.T) {
	_, err := programs.Program{}.Render(fullScope())
	wantError(t, err, "of the form process { ... }")
}
