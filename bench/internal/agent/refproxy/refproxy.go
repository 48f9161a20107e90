// Package refproxy is a reverse proxy on Go's standard library, doing the same
// job as every other target. It imports nothing of bench.
package refproxy

import (
	"context"
	"crypto/tls"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"sync"
	"syscall"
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
	retries := flags.Int("retries", 0, "other origins to try with a request that got no reply")
	healthPath := flags.String("health-path", "/", "path at which to check the origins")
	healthInterval := flags.Duration("health-interval", 0, "time between checks of an origin, and their timeout; 0 is no checks")
	reloads := flags.Bool("reloads", false, "add a Bench-Generation header to replies, and raise it at each SIGHUP")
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
	rotation := newRotation(strings.Split(*origins, ","))
	proxy := newProxy(rotation, transport, *retries)
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	if *healthInterval > 0 {
		check := healthCheck{transport, *healthPath, *healthInterval}
		for _, address := range rotation.all {
			go check.watch(ctx, rotation, address)
		}
	}
	if *reloads {
		hangups := make(chan os.Signal, 1)
		signal.Notify(hangups, syscall.SIGHUP)
		defer signal.Stop(hangups)
		var current generation
		go current.follow(ctx, hangups)
		proxy.ModifyResponse = current.stamp
	}
	server := &http.Server{
		Addr:      *listen,
		Handler:   proxy,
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

func newProxy(origins *rotation, transport http.RoundTripper, retries int) *httputil.ReverseProxy {
	if retries > 0 {
		transport = retrier{transport, origins, retries}
	}
	return &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host = "http", origins.next()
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
