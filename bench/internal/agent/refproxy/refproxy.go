// Package refproxy is a reverse proxy on Go's standard library, doing the same
// job as every other target. It imports nothing of bench.
package refproxy

import (
	"crypto/tls"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
)

// Command is the first argument that makes a binary the reference proxy.
const Command = "bench-reference-proxy"

// Main serves until the process is stopped.
func Main(args []string, stdout io.Writer) error {
	flags := flag.NewFlagSet(Command, flag.ContinueOnError)
	listen := flags.String("listen", "", "address to listen on")
	origins := flags.String("origins", "", "addresses of the origins, with commas between")
	pool := flags.Int("pool", 1024, "idle connections to keep for each origin")
	streams := flags.Int("http2-streams", 0, "serve HTTP/2 instead of HTTP/1.1, with this many streams on a connection")
	http2Origins := flags.Bool("http2-origins", false, "speak HTTP/2 to the origins")
	tickets := flags.Bool("session-tickets", false, "let clients resume TLS sessions")
	tlsVersion := flags.String("tls", "", "TLS version to serve: 1.2 or 1.3")
	pem := flags.String("pem", "", "file with the certificate and its key")
	accessLog := flags.String("access-log", "", "file to log requests to")
	version := flags.Bool("version", false, "print the version of Go")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if *version {
		_, err := fmt.Fprintln(stdout, runtime.Version())
		return err
	}
	if *listen == "" || *origins == "" {
		return errors.New("-listen and -origins are required")
	}
	transport := &http.Transport{MaxIdleConnsPerHost: *pool, DisableCompression: true, Protocols: oneVersion(*http2Origins)}
	server := &http.Server{
		Addr:      *listen,
		Handler:   newProxy(strings.Split(*origins, ","), transport),
		Protocols: oneVersion(*streams > 0),
		HTTP2:     &http.HTTP2Config{MaxConcurrentStreams: *streams},
	}
	if *accessLog != "" {
		file, err := os.OpenFile(*accessLog, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
		if err != nil {
			return err
		}
		defer file.Close()
		server.Handler = logged(server.Handler, log.New(file, "", log.LstdFlags))
	}
	if *tlsVersion == "" {
		return server.ListenAndServe()
	}
	only, known := map[string]uint16{"1.2": tls.VersionTLS12, "1.3": tls.VersionTLS13}[*tlsVersion]
	if !known {
		return fmt.Errorf("-tls is 1.2 or 1.3, not %q", *tlsVersion)
	}
	server.TLSConfig = &tls.Config{MinVersion: only, MaxVersion: only, SessionTicketsDisabled: !*tickets}
	return server.ListenAndServeTLS(*pem, *pem)
}

// oneVersion allows either HTTP/2, with or without TLS, or HTTP/1.1.
func oneVersion(http2 bool) *http.Protocols {
	var protocols http.Protocols
	protocols.SetHTTP1(!http2)
	protocols.SetHTTP2(http2)
	protocols.SetUnencryptedHTTP2(http2)
	return &protocols
}

func newProxy(origins []string, transport http.RoundTripper) http.Handler {
	var next atomic.Uint64
	return &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host = "http", origins[next.Add(1)%uint64(len(origins))]
		},
		Transport:  transport,
		BufferPool: &buffers{sync.Pool{New: func() any { return new([bufferSize]byte) }}},
		// Past the knee, a line for each abandoned request would be most of its work.
		ErrorLog: log.New(io.Discard, "", 0),
	}
}

const bufferSize = 32 << 10

type buffers struct{ pool sync.Pool }

func (b *buffers) Get() []byte       { return b.pool.Get().(*[bufferSize]byte)[:] }
func (b *buffers) Put(buffer []byte) { b.pool.Put((*[bufferSize]byte)(buffer)) }

func logged(next http.Handler, logger *log.Logger) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer logger.Printf("%s %s %q", r.RemoteAddr, r.Method, r.RequestURI)
		next.ServeHTTP(w, r)
	})
}
