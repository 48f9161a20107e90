package proxies_test

import (
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// settings holds, for each proxy and job, text that its command, environment or
// files must have. They must lack a text that starts with "!".
var settings = map[string]map[job][]string{
	"haproxy": {
		http2:         {"alpn h2", "max-concurrent-streams 250", "initial-window-size 1048576", "maxconn 1724", "!proto h2"},
		h2c:           {":8080 proto h2", "max-concurrent-streams 300"},
		http2Upstream: {"2d proto h2", "http-reuse always", "!:8080 proto h2"},
		http3:         {"bind quic4@192.0.2.9:8080 ssl", "alpn h3", "stream.max-concurrent 100", "max-streams-bidi 100", "no-tls-tickets", "!allow-0rtt"},
		http3Resumed:  {"alpn h3", "!no-tls-tickets"},
		grpc:          {"alpn h2", "2d proto h2"},
		websocket:     {"alpn http/1.1", "timeout tunnel 2d"},
		handshakes:    {"no-tls-tickets", "http-reuse always"},
		resumed:       {"!no-tls-tickets"},
	},
	"nginx": {
		http2:         {"ssl http2;", "http2_max_concurrent_streams 250;", "keepalive 1280;", "proxy_http_version 1.1;", "!http2_body_preread_size"},
		h2c:           {"backlog=4096 http2;", "http2_max_concurrent_streams 300;"},
		http2Upstream: {"proxy_http_version 2;", "!grpc_pass", "! http2;"},
		http3:         {":8080 quic;", "http3_max_concurrent_streams 100;", "quic_gso on;", "Host $host;", "keepalive 2256;", "!backlog"},
		http3Resumed:  {":8080 quic;", "ssl_session_tickets on;"},
		grpc:          {"ssl http2;", "grpc_pass grpc://origins;", "grpc_next_upstream off;", "!proxy_pass"},
		websocket:     {"Connection upgrade;", "Upgrade $http_upgrade;"},
		handshakes:    {"ssl_session_tickets off;"},
		resumed:       {"ssl_session_tickets on;"},
	},
	"caddy": {
		http2:         {`["h1","h2"]`, `"alpn": ["h2"]`, `"versions": ["1.1"]`, `"max_idle_conns_per_host": 1280`},
		h2c:           {`["h1","h2c"]`},
		http2Upstream: {`"protocols": ["h1"]`, `"versions": ["h2c"]`},
		http3:         {`"protocols": ["h3"]`, `"allow_0rtt": false`, `"session_tickets": {"disabled": true}`},
		http3Resumed:  {`"allow_0rtt": false`, `"session_tickets": {"disabled": false}`},
		grpc:          {`"alpn": ["h2"]`, `"versions": ["h2c"]`},
		websocket:     {`"alpn": ["http/1.1"]`, `"versions": ["1.1"]`},
		handshakes:    {`"session_tickets": {"disabled": true}`},
		resumed:       {`"session_tickets": {"disabled": false}`},
	},
	"traefik": {
		http2:         {"alpnProtocols: [h2]", "maxConcurrentStreams: 250", "maxIdleConnsPerHost: 1280", "disableHTTP2: true", "!h2c://"},
		h2c:           {"maxConcurrentStreams: 300"},
		http2Upstream: {"h2c://192.0.2.1:81", "disableHTTP2: false"},
		http3:         {"http3: {}", "disableSessionTickets: true"},
		http3Resumed:  {"http3: {}", "disableSessionTickets: false"},
		grpc:          {"alpnProtocols: [h2]", "h2c://192.0.2.1:81", "disableHTTP2: false"},
		websocket:     {"alpnProtocols: [http/1.1]", "http://192.0.2.1:81"},
		handshakes:    {"disableSessionTickets: true"},
		resumed:       {"disableSessionTickets: false"},
	},
	"envoy": {
		http2:         {"codec_type: HTTP2", "alpn_protocols: [h2]", "max_concurrent_streams: 250", "stream_window_size: 1048576", "{http_protocol_options: {}}", "dynamic_stats: false"},
		h2c:           {"codec_type: HTTP2", "max_concurrent_streams: 300"},
		http2Upstream: {"codec_type: HTTP1", "{http2_protocol_options: {}}"},
		http3:         {"codec_type: HTTP3", "protocol: UDP", "max_concurrent_streams: 100", "enable_early_data: false", "enable_resumption: false"},
		http3Resumed:  {"enable_early_data: false", "enable_resumption: true"},
		grpc:          {"codec_type: HTTP2", "{http2_protocol_options: {}}"},
		websocket:     {"codec_type: HTTP1", "upgrade_type: websocket"},
		handshakes:    {"disable_stateless_session_resumption: true"},
		resumed:       {"disable_stateless_session_resumption: false"},
	},
	"zoxy": {
		http2:         {`"alpn": ["h2"]`, `"h2_streams": 1536`, `"conn_slots": 1536`, `!"h2c"`},
		h2c:           {`"h2c": true`, `"h2_streams": 7200`},
		http2Upstream: {`"protocol": "h2c"`, `"upstream_h2_connections": 8`, `!"h2_streams"`},
		http3:         {`"quic": {"bind": "192.0.2.9:8080"`, `"quic_connections": 1024`, `"h2_streams": 3000`, `!"h2_connections"`},
		http3Resumed:  {"no session tickets over QUIC"},
		grpc:          {`"alpn": ["h2"]`, `"protocol": "h2c"`},
		websocket:     {`"upgrades": {"websocket": true}`, `"tunnels": 1386`, `"tunnel_ms": 86400000`},
		handshakes:    {`"alpn": ["http/1.1"]`},
		resumed:       {`"alpn": ["http/1.1"]`},
	},
	"pingora": {
		http2:         {"HTTP2_STREAMS=250", "POOL=4352", "!HTTP2_ORIGINS"},
		h2c:           {"HTTP2_STREAMS=300", "!TLS_VERSION"},
		http2Upstream: {"HTTP2_ORIGINS=1", "!HTTP2_STREAMS"},
		grpc:          {"HTTP2_STREAMS=250", "HTTP2_ORIGINS=1"},
		websocket:     {"!HTTP2"},
		handshakes:    {"!TLS_TICKETS"},
		resumed:       {"TLS_TICKETS=1"},
	},
	"reference": {
		http2:         {"-http2-streams 250", "-pool 1024", "!-http2-origins"},
		h2c:           {"-http2-streams 300", "!-tls"},
		http2Upstream: {"-http2-origins", "!-http2-streams"},
		grpc:          {"-http2-streams 250", "-http2-origins"},
		websocket:     {"!-http2"},
		handshakes:    {"!-session-tickets"},
		resumed:       {"-session-tickets"},
	},
}

var comment = regexp.MustCompile(`(?m)^\s*#.*$`)

// given returns all that a proxy is given for a job, without comments, once its JSON and YAML have parsed.
func given(t *testing.T, name string, j job) string {
	t.Helper()
	launch := renderProcess(t, name, j)
	var text strings.Builder
	fmt.Fprintln(&text, strings.Join(launch.Command, " "))
	for variable, value := range launch.Env {
		fmt.Fprintf(&text, "%s=%s\n", variable, value)
	}
	for file, content := range launch.Files {
		switch path.Ext(file) {
		case ".json":
			check(t, json.Unmarshal([]byte(content), new(any)))
		case ".yml", ".yaml":
			check(t, yaml.Unmarshal([]byte(content), new(any)))
		}
		text.WriteString(comment.ReplaceAllString(content, ""))
	}
	return text.String()
}

func wantSettings(t *testing.T, text string, wants []string) {
	t.Helper()
	for _, want := range wants {
		setting, absent := strings.CutPrefix(want, "!")
		if strings.Contains(text, setting) == absent {
			t.Errorf("want %s in:\n%s", want, text)
		}
	}
}

func TestEveryProxyIsSetUpForEachOfItsProtocols(t *testing.T) {
	for name, byJob := range settings {
		for _, j := range protocolJobs {
			t.Run(name+" "+j.String(), func(t *testing.T) {
				listed := builtin(t).Targets[name].Protocols
				wants, supported := byJob[j]
				equal(t, "the protocol is tried", listed == nil || slices.Contains(listed, j.scope(t).Profile.Protocol), supported)
				wantSettings(t, given(t, name, j), wants)
			})
		}
	}
}

// Results of these jobs are compared over time, so what other protocols need must stay out of them.
func TestKeepAliveHTTP1HasNoSettingOfAnotherProtocol(t *testing.T) {
	foreign := regexp.MustCompile(`(?i)\b(h2c?|h3)\b|\bhttp[23]|quic|grpc|upgrade|tunnel|dynamic_stats|reuse always`)
	for name := range settings {
		for _, j := range jobs {
			equal(t, name+" "+j.String(), foreign.FindString(given(t, name, j)), "")
		}
	}
}

func TestOnlyAMissingProtocolSkipsAProxy(t *testing.T) {
	for _, c := range []struct {
		name, output string
		skipped      bool
	}{
		{"haproxy", "'bind' : unsupported stream protocol for datagram family 2 address 'quic4@192.0.2.9:8080'; QUIC is not compiled in if this is what you were looking for.", true},
		{"haproxy", "unknown keyword 'tune.quic.fe.mistake' in 'global' section", false},
		{"nginx", `[emerg] invalid parameter "quic" in ./nginx.conf:49`, true},
		{"nginx", `[emerg] the "quic" parameter requires ngx_http_v3_module in ./nginx.conf:49`, true},
		{"nginx", `[emerg] invalid value "2" in ./nginx.conf:53`, true},
		{"nginx", `[emerg] "backlog" parameter is incompatible with "quic"`, false},
		{"nginx", `[emerg] unknown directive "quic_mistake" in ./nginx.conf:51`, false},
		{"nginx", `[emerg] invalid value "2.5" in ./nginx.conf:53`, false},
	} {
		equal(t, c.output, regexp.MustCompile(builtin(t).Targets[c.name].UnsupportedOutput).MatchString(c.output), c.skipped)
	}
}
