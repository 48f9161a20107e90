package proxies_test

import (
	"regexp"
	"slices"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
)

var (
	reloaded        = job{profile: "c100", reloads: 6}
	reloadedWithLog = job{profile: "c100", reloads: 6, log: true}
	failover        = job{profile: "c100", failover: true}
	failoverGRPC    = job{profile: "grpc", tls: "1.3", failover: true}
	failoverHTTP3   = job{profile: "c1k-h3", tls: "1.3", failover: true}
	failoverUpload  = job{profile: "upload", failover: true}
)

// eventSettings is like settings, for reloads and failover.
var eventSettings = map[string]map[job][]string{
	"haproxy": {
		reloaded: {" -W", "set-header Bench-Generation 7", "retries 0", "!httpchk"},
		failover: {"retries 4", "retry-on conn-failure empty-response\n", "redispatch 1", "uri /health", "check inter 1500ms fall 1 rise 1", "! -W"},
	},
	"nginx": {
		reloaded:     {"add_header Bench-Generation 7 always;", "max_fails=0", "proxy_next_upstream off;"},
		failover:     {"proxy_next_upstream error non_idempotent;", "proxy_next_upstream_tries 5;", "max_fails=1 fail_timeout=2s;"},
		failoverGRPC: {"grpc_next_upstream error non_idempotent;", "grpc_next_upstream_tries 5;"},
	},
	"caddy": {
		reloaded: {`"Bench-Generation": ["7"]`, "stream_close_delay", `"admin": {"disabled": true`, "!retries"},
		failover: {`"retries": 4`, `"uri": "/health"`, `"interval": "1500ms"`, `"timeout": "1500ms"`},
	},
	"traefik": {
		reloaded:        {`Bench-Generation: "7"`, `middlewares: ["generation"]`, "watch: true"},
		reloadedWithLog: {"watch: false"},
		failover:        {`middlewares: ["retry"]`, "attempts: 5", `status: ["502"]`, "path: /health", "interval: 1500ms", "timeout: 1500ms"},
		failoverGRPC:    {"attempts: 5", "!status"},
		failoverHTTP3:   {"attempts: 5", "!status"},
		failoverUpload:  {"attempts: 5", "!status"},
	},
	"envoy": {
		reloaded:     {`{key: Bench-Generation, value: "7"}`, "--allow-unknown-static-fields"},
		failover:     {`"num_retries":4`, " interval: 1.500s", "timeout: 1.500s", "path: /health", "codec_client_type: HTTP1"},
		failoverGRPC: {"codec_client_type: HTTP2"},
	},
	"zoxy": {
		failover: {`"retries": 3`, `"path": "/health"`, `"timeout_ms": 1500`, `"health_interval_ms": 1500`},
	},
	"reference": {
		reloaded: {"-reloads", "!-retries"},
		failover: {"-retries 4", "-health-path /health", "-health-interval 1500ms", "!-reloads"},
	},
}

func TestEveryProxyIsSetUpForReloadsAndFailover(t *testing.T) {
	for name := range settings {
		_, failsOver := eventSettings[name][failover]
		equal(t, name+" has no failover", builtin(t).Targets[name].NoFailover, !failsOver)
		for j, wants := range eventSettings[name] {
			t.Run(name+" "+j.String(), func(t *testing.T) { wantSettings(t, given(t, name, j), wants) })
		}
	}
}

func TestEveryProxyDeclaresItsReload(t *testing.T) {
	for _, c := range []struct {
		name string
		job  job
		want *programs.Reload
	}{
		{"haproxy", reloaded, &programs.Reload{Signal: "SIGUSR2"}},
		{"nginx", reloaded, &programs.Reload{Signal: "SIGHUP"}},
		{"caddy", reloaded, &programs.Reload{Signal: "SIGUSR1"}},
		{"traefik", reloaded, &programs.Reload{}},
		{"traefik", reloadedWithLog, &programs.Reload{Signal: "SIGHUP"}},
		{"envoy", reloaded, &programs.Reload{}},
		{"zoxy", reloaded, nil},
		{"pingora", reloaded, nil},
	} {
		launch, stack := render(t, c.name, c.job)
		equal(t, c.name, launch.Reload, c.want)
		if c.want != nil {
			equal(t, c.name+"'s entrypoint", stack.Target.Entrypoint, launch.Command)
		}
	}
	equal(t, "reference", renderProcess(t, "reference", reloaded).Reload, &programs.Reload{Signal: "SIGHUP"})
}

// Results of these jobs are compared over time, so what reloads and failover need must stay out of them.
func TestOtherJobsHaveNoSettingForReloadsOrFailover(t *testing.T) {
	foreign := regexp.MustCompile(`(?i)generation|reload|health|middleware|watch: true| -W|unknown-static|close_delay|retry.on|"retries|-retries|redispatch|_tries|fail_timeout`)
	for name := range settings {
		for _, j := range slices.Concat(jobs, protocolJobs) {
			equal(t, name+" "+j.String(), foreign.FindString(given(t, name, j)), "")
		}
	}
}
