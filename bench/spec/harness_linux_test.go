package spec_test

import (
	"bufio"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// patience only bounds a test that has already gone wrong.
const patience = time.Minute

func newScope(t *testing.T, program string) programs.Scope {
	t.Helper()
	t.Setenv("PATH", filepath.Dir(testparts.Program(t, program))+":"+os.Getenv("PATH"))
	workdir := filepath.Join(t.TempDir(), "wörk $dir 'a'")
	if err := os.Mkdir(workdir, 0o755); err != nil {
		t.Fatal(err)
	}
	listener, at := listen(t)
	listener.Close()
	return programs.Scope{Listen: at, Workdir: workdir, Profile: programs.Profile{Connections: 10, Protocol: "http1", Upstream: "http1", Streams: 1}}
}

func listen(t *testing.T) (net.Listener, programs.Endpoint) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return listener, programs.Endpoint{Host: "127.0.0.1", Port: listener.Addr().(*net.TCPAddr).Port}
}

// An origin answers with the number of body bytes that it read.
type origin struct{ requests, connections atomic.Int64 }

func newOrigin(t *testing.T, scope *programs.Scope) *origin {
	t.Helper()
	o := new(origin)
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			o.requests.Add(1)
			n, _ := io.Copy(io.Discard, r.Body)
			fmt.Fprint(w, n)
		}),
		ConnState: func(_ net.Conn, state http.ConnState) {
			if state == http.StateNew {
				o.connections.Add(1)
			}
		},
	}
	listener, at := listen(t)
	for at == scope.Listen {
		listener.Close()
		listener, at = listen(t)
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { server.Close() })
	scope.Origins = append(scope.Origins, at)
	return o
}

func addCertificate(t *testing.T, scope *programs.Scope) *tls.Config {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{DNSNames: []string{"proxy.test"}, NotAfter: time.Now().Add(time.Hour)}
	template.Subject.CommonName = "proxy.test"
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		t.Fatal(err)
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		t.Fatal(err)
	}
	certPEM := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}))
	keyPEM := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}))
	dir := writeFiles(t, scope.Workdir, files{"cert.pem": certPEM, "key.pem": keyPEM, "both.pem": certPEM + keyPEM})
	scope.TLS = &programs.TLSFiles{Cert: dir + "/cert.pem", Key: dir + "/key.pem", PEM: dir + "/both.pem"}

	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(certPEM))
	return &tls.Config{
		RootCAs: roots, ServerName: "proxy.test",
		NextProtos: []string{"h2", "http/1.1"}, ClientSessionCache: tls.NewLRUClientSessionCache(1),
	}
}

// start runs a program, behind a wrapper if given, and returns a reader of its output.
func start(t *testing.T, program spec.Program, scope programs.Scope, wrapper ...string) (output func() string) {
	t.Helper()
	launch := render(t, program, scope)
	writeFiles(t, scope.Workdir, launch.Files)

	version, err := exec.Command(launch.VersionCommand[0], launch.VersionCommand[1:]...).CombinedOutput()
	if err != nil || !regexp.MustCompile(launch.VersionPattern).Match(version) {
		t.Errorf("no version in %q: %v", version, err)
	}

	log, err := os.Create(filepath.Join(t.TempDir(), "output"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	output = func() string {
		text, _ := os.ReadFile(log.Name())
		return string(text)
	}
	wrapper = append(wrapper, launch.Command...)
	cmd := exec.Command(wrapper[0], wrapper[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = scope.Workdir, log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM)
		_ = cmd.Wait()
		if t.Failed() {
			t.Logf("output:\n%s", output())
		}
	})
	return output
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// A client is one connection, so that a proxy that closes it fails the test.
type client struct {
	net.Conn
	reader *bufio.Reader
}

func dial(t *testing.T, scope programs.Scope, config *tls.Config) *client {
	t.Helper()
	var conn net.Conn
	eventually(t, "the server to listen", func() bool {
		var err error
		conn, err = net.Dial("tcp", fmt.Sprintf("127.0.0.1:%d", scope.Listen.Port))
		return err == nil
	})
	t.Cleanup(func() { conn.Close() })
	if err := conn.SetDeadline(time.Now().Add(patience)); err != nil {
		t.Fatal(err)
	}
	if config != nil {
		secure := tls.Client(conn, config)
		if err := secure.Handshake(); err != nil {
			t.Fatal(err)
		}
		conn = secure
	}
	return &client{Conn: conn, reader: bufio.NewReader(conn)}
}

func (c *client) send(t *testing.T, text string) {
	t.Helper()
	if _, err := io.WriteString(c, text); err != nil {
		t.Fatal(err)
	}
}

// do sends text and returns the body of the 200 that answers it.
func (c *client) do(t *testing.T, text string) string {
	t.Helper()
	c.send(t, text)
	reply, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err != nil || reply.StatusCode != http.StatusOK {
		t.Fatalf("%s, %q, %v", reply.Status, body, err)
	}
	return string(body)
}
