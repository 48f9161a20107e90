//go:build linux

package container

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/process"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testengine"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func testNginx(t *testing.T) {
	testengine.Docker(t, "tag", "base", "nginx:stable")
	testProxy(t, "nginx", false)
	testProxy(t, "nginx", true)
}

// The official image does not run as root either.
func testHAProxy(t *testing.T) {
	testengine.Import(t, testengine.Image{Reference: "haproxy:lts", Programs: []string{"haproxy"}, User: "nobody"})
	testProxy(t, "haproxy", true)
}

// testProxy runs a built-in target, plain or with TLS and an access log.
func testProxy(t *testing.T, name string, full bool) {
	builtin, err := spec.Load()
	check(t, err)
	origin := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "origin") }))
	defer origin.Close()
	scope := newScope(t)
	scope.Origins = []programs.Endpoint{{Host: "127.0.0.1", Port: origin.Listener.Addr().(*net.TCPAddr).Port}}
	if full {
		provide(t, &scope)
	}
	s := start(t, builtin.Targets[name].Container, scope)
	equal(t, get(t, scope), "origin")

	launch, err := programs.Program(builtin.Targets[name].Process).Render(scope)
	check(t, err)
	equal(t, s.Files(), launch.Files)
	if version := s.Version(t.Context()); !regexp.MustCompile(`^\d+\.\d+`).MatchString(version) {
		t.Errorf("version %q", version)
	}
	confinement, err := s.Confinement()
	check(t, err)
	cpus, _ := cores(t)
	equal(t, confinement, store.Confinement{Cgroup: confinement.Cgroup, Quota: 10 * time.Millisecond, Period: 20 * time.Millisecond, Memory: 64 << 20, CPUs: cpus})
	if usage, err := s.Usage(); err != nil || usage.CPU == 0 || usage.Memory == 0 || usage.Periods == 0 {
		t.Errorf("usage %+v, %v", usage, err)
	}
	stranger, err := net.Listen("tcp", "127.0.0.2:8080")
	check(t, err)
	defer stranger.Close()
	sockets, err := s.Sockets(process.Port{Number: scope.Listen.Port})
	check(t, err)
	equal(t, sockets, store.Sockets{Own: 1, Foreign: 1})

	check(t, s.Stop())
	if _, err := s.Usage(); err == nil || s.Exit() == "" {
		t.Errorf("after Stop: exit %q, usage error %v", s.Exit(), err)
	}
	if full {
		log, err := os.ReadFile(scope.AccessLog)
		check(t, err)
		equal(t, strings.Count(string(log), "GET / "), 1)
		key, err := os.Stat(scope.TLS.Key)
		check(t, err)
		equal(t, key.Mode(), 0o600)
	}
}

// provide writes the TLS files and the access log, as an agent does.
func provide(t *testing.T, scope *programs.Scope) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	template := &x509.Certificate{DNSNames: []string{"bench"}, NotAfter: time.Now().Add(time.Hour)}
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	check(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(private)
	check(t, err)
	cert, key := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})
	write := func(name string, data []byte) string {
		path := filepath.Join(scope.Workdir, name)
		check(t, os.WriteFile(path, data, 0o600))
		return path
	}
	scope.TLS = &programs.TLSFiles{Cert: write("cert.pem", cert), Key: write("key.pem", key), PEM: write("both.pem", slices.Concat(cert, key))}
	scope.AccessLog, scope.Profile.TLS = write("access.log", nil), "1.3"
}
