package bench_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/report"
)

// distributionNginx is laid out as Debian's is: it daemonises, and its site is enabled by a link.
func distributionNginx(t *testing.T, flags, site string) string {
	t.Helper()
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "nginx.conf"), []byte(`# ${NOT_A_TEMPLATE}
pid nginx.pid;
events {}
http {
  access_log off;
  client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
  include sites-enabled/*;
}`), 0o644))
	for _, name := range []string{"sites-available", "sites-enabled"} {
		check(t, os.Mkdir(filepath.Join(dir, name), 0o755))
	}
	check(t, os.WriteFile(filepath.Join(dir, "sites-available/default"), []byte("to be replaced"), 0o644))
	check(t, os.Symlink(filepath.Join(dir, "sites-available/default"), filepath.Join(dir, "sites-enabled/default")))
	return fmt.Sprintf(`
target "own" {
  process {
    command = ["nginx", "-p", "./", "-c", "nginx.conf", "-e", "stderr", %s]
    folder "." { copy = %q }
    file "sites-available/default" { content = %q }
  }
}`, flags, dir, site)
}

func distributionHAProxy(global, proxy string) string {
	return fmt.Sprintf(`
target "own" {
  process {
    command = ["haproxy", "-f", "haproxy.cfg"]
    file "haproxy.cfg" { content = %q }
  }
}`, "global\nmaxconn 100\n"+global+`
listen web
mode http
timeout connect 5s
timeout client 50s
timeout server 50s
log-format "%%{+Q}r"
bind ${listen.address}
%{ for i, origin in origins }server s${i} ${origin.address}
%{ endfor }`+proxy+"\n")
}

func TestOwnConfigsReachAFigureByTheirMessages(t *testing.T) {
	need(t, "nginx", "haproxy")
	const (
		foreground = `"-g", "daemon off;"`
		plainSite  = "server { listen ${listen.address}; location / { proxy_pass http://${origins[0].address}; } }"
		fairSite   = "upstream o { %{ for o in origins }server ${o.address}; %{ endfor }keepalive 100; }\n" +
			`server { listen ${listen.address}; location / { proxy_pass http://o; proxy_http_version 1.1; proxy_set_header Connection ""; } }`
		unfair = "option http-server-close\nbalance source"
	)
	for name, c := range map[string]struct{ daemon, unfair, mended string }{
		"nginx":   {distributionNginx(t, "", plainSite), distributionNginx(t, foreground, plainSite), distributionNginx(t, foreground, fairSite)},
		"haproxy": {distributionHAProxy("daemon", unfair), distributionHAProxy("", unfair), distributionHAProxy("", "balance roundrobin")},
	} {
		t.Run(name, func(t *testing.T) {
			try := func(blocks, profile string) analysis.Result {
				return run(t, trial{blocks: blocks, profile: profile}.options(t, "own"))["own"]
			}
			if r := try(c.daemon, ""); r.Status != analysis.Failed || !strings.Contains(fmt.Sprint(r.Reasons), "stay in the foreground") {
				t.Errorf("as a daemon, it is %s: %v\n%s", r.Status, r.Reasons, r.Output)
			}

			r := try(c.unfair, "")
			wantOutcome(t, r, analysis.Broken, "origin_share")
			advice := report.Advice(r)
			relax := advice[strings.LastIndex(advice, "\n")+1:]
			if !strings.Contains(advice, "round robin") || !strings.HasPrefix(relax, `  relax = ["origin_share"`) {
				t.Fatalf("the advice is %q", advice)
			}
			wantFigure(t, try(c.unfair, relax))
			wantOutcome(t, try(c.mended, ""), analysis.Passed, "origin_share", "reuse", "protocol")
		})
	}
}
