package bench_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/host"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
)

// serverCommand is the first argument that makes the test binary a target.
const serverCommand = "test-server"

// capacity is how many requests in a tenth of a second the overloaded proxy forwards.
const capacity = 30

func serve(args []string) error {
	flags := flag.NewFlagSet(serverCommand, flag.ExitOnError)
	listen, origins, pem := flags.String("listen", "", ""), flags.String("origins", "", ""), flags.String("pem", "", "")
	announce := flags.String("announce", "", "file to write the addresses to; it then waits until the file is gone")
	spoken := flags.String("protocol", catalog.HTTP1, "what it speaks to its clients")
	_ = flags.Parse(args) // exits on an error
	behaviour := flags.Arg(0)
	if *announce != "" {
		must(os.WriteFile(*announce, []byte(*listen+" "+*origins+"\n"), 0o644))
		for err := error(nil); err == nil; _, err = os.Stat(*announce) {
			time.Sleep(10 * time.Millisecond)
		}
	}
	if behaviour == "never listens" {
		time.Sleep(time.Hour)
	}
	if *spoken != catalog.HTTP1 {
		return serveProtocol(*spoken, behaviour, *listen, *origins, *pem)
	}
	listener, err := listenShared(*listen)
	if err != nil {
		return err
	}
	s := &http.Server{Handler: newProxy(*origins, behaviours[behaviour]), Protocols: new(http.Protocols)}
	s.Protocols.SetHTTP1(true)
	if behaviour == "one host only" {
		s.Handler = onlyFor(virtualHost, s.Handler)
	}
	if behaviour == "slow origin" {
		s.Handler = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			time.Sleep(20 * time.Millisecond)
			_, _ = w.Write(make([]byte, 1<<10))
		})
	}
	if *pem == "" {
		return s.Serve(listener)
	}
	s.TLSConfig = &tls.Config{MaxVersion: tls.VersionTLS12}
	return s.ServeTLS(listener, *pem, *pem)
}

const virtualHost = "shop.test"

// onlyFor hangs up on requests for any other host.
func onlyFor(name string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host != name {
			panic(http.ErrAbortHandler)
		}
		next.ServeHTTP(w, r)
	})
}

func listenShared(address string) (net.Listener, error) {
	config := net.ListenConfig{Control: func(_, _ string, raw syscall.RawConn) (err error) {
		controlErr := raw.Control(func(fd uintptr) { err = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_REUSEPORT, 1) })
		return errors.Join(controlErr, err)
	}}
	return config.Listen(context.Background(), "tcp", address)
}

// proxy leaves each request of the load to its behaviour.
type proxy struct {
	origins   []string
	behave    func(exchange)
	transport http.RoundTripper
	requests  atomic.Int64
	cache     atomic.Pointer[reply]
}

func newProxy(origins string, behave func(exchange)) *proxy {
	if behave == nil {
		behave = honest
	}
	return &proxy{origins: strings.Split(origins, ","), behave: behave, transport: &http.Transport{MaxIdleConnsPerHost: 16, DisableCompression: true}}
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// A readiness request is not part of the load, and is answered at once.
	if r.Method != http.MethodGet || r.Header.Get(protocol.NonceHeader) != "" {
		p.behave(exchange{proxy: p, w: w, r: r, n: p.requests.Add(1)})
	}
}

// exchange is the nth request of the load.
type exchange struct {
	*proxy
	w http.ResponseWriter
	r *http.Request
	n int64
}

type reply struct {
	status          int
	header, trailer http.Header
	body            []byte
}

func (e exchange) body() []byte {
	body, err := io.ReadAll(e.r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	return body
}

func (e exchange) forwardTo(origin int64, body []byte) reply {
	request, err := http.NewRequest(e.r.Method, "http://"+e.origins[origin%int64(len(e.origins))]+e.r.RequestURI, bytes.NewReader(body))
	must(err)
	request.Header, request.Close = e.r.Header, e.r.Close
	response, err := e.transport.RoundTrip(request)
	if err == nil {
		defer response.Body.Close()
		body, err = io.ReadAll(response.Body)
	}
	if err != nil {
		return reply{status: http.StatusBadGateway}
	}
	return reply{status: response.StatusCode, header: response.Header, trailer: response.Trailer, body: body}
}

func (e exchange) forward() reply { return e.forwardTo(e.n, e.body()) }

func (e exchange) send(r reply) {
	maps.Copy(e.w.Header(), r.header)
	e.w.Header().Set("Content-Length", strconv.Itoa(len(r.body)))
	e.w.WriteHeader(r.status)
	_, _ = e.w.Write(r.body) // the generator counts what it does not get
	for name, values := range r.trailer {
		e.w.Header()[http.TrailerPrefix+name] = values
	}
}

// sendRaw answers past net/http, and closes once the client has, so that no reset overtakes the answer.
func (e exchange) sendRaw(protocol string, r reply) {
	conn, out, err := http.NewResponseController(e.w).Hijack()
	must(err)
	defer conn.Close()
	fmt.Fprintf(out, "%s 200 OK\r\nConnection: close\r\nContent-Length: %d\r\n", protocol, len(r.body))
	_ = r.header.WriteSubset(out, map[string]bool{"Content-Length": true})
	fmt.Fprintf(out, "\r\n%s", r.body)
	_ = out.Flush()
	_, _ = io.Copy(io.Discard, conn)
}

func honest(e exchange) { e.send(e.forward()) }

func caching(when func(n int64) bool) func(exchange) {
	return func(e exchange) {
		stored := e.cache.Load()
		if stored == nil || !when(e.n) {
			stored = new(e.forward())
			e.cache.Store(stored)
		}
		e.send(*stored)
	}
}

func truncate(body []byte) []byte { return body[:len(body)-1] }

func alter(body []byte) []byte {
	body[len(body)/2]++
	return body
}

func changingRequests(change func([]byte) []byte) func(exchange) {
	return func(e exchange) { e.send(e.forwardTo(e.n, change(e.body()))) }
}

func changingReplies(change func([]byte) []byte) func(exchange) {
	return func(e exchange) {
		r := e.forward()
		r.body = change(r.body)
		e.send(r)
	}
}

func refusing(status int) func(exchange) {
	return func(e exchange) { e.send(reply{status: status}) }
}

func echoing(echo func([]byte) []byte, change func([]byte) []byte) func(exchange) {
	return func(e exchange) { e.send(reply{status: http.StatusOK, body: echo(change(e.body()))}) }
}

func crc32Of(body []byte) []byte  { return fmt.Appendf(nil, `{"crc": %d}`, crc32.ChecksumIEEE(body)) }
func sha256Of(body []byte) []byte { return fmt.Appendf(nil, "%x\n", sha256.Sum256(body)) }
func tailOf(body []byte) []byte   { return body[len(body)-16:] }

// after is honest for the first requests, and then has a mishap.
func after(requests int64, mishap func()) func(exchange) {
	return func(e exchange) {
		if e.n == requests {
			mishap()
		}
		honest(e)
	}
}

func overloaded() func(exchange) {
	var mu sync.Mutex
	tokens, last := float64(capacity), time.Now()
	return func(e exchange) {
		mu.Lock()
		now := time.Now()
		tokens, last = min(tokens+10*capacity*now.Sub(last).Seconds(), capacity), now
		admitted := tokens >= 1
		if admitted {
			tokens--
		}
		mu.Unlock()
		if admitted {
			honest(e)
		} else {
			e.send(reply{status: http.StatusServiceUnavailable})
		}
	}
}

// behaviours are by target name. Any other name is an honest proxy that keeps no log and stops at TLS 1.2.
var behaviours = map[string]func(exchange){
	"head and close":    func(e exchange) { e.sendRaw("HTTP/1.1", reply{body: make([]byte, 64)}) },
	"cache":             caching(func(int64) bool { return true }),
	"late cache":        caching(func(n int64) bool { return n > 100 }),
	"one in ten cached": caching(func(n int64) bool { return n%10 == 0 }),
	"truncated request": changingRequests(truncate),
	"altered request":   changingRequests(alter),
	"truncated reply":   changingReplies(truncate),
	"altered reply":     changingReplies(alter),
	"one origin":        func(e exchange) { e.send(e.forwardTo(0, e.body())) },
	"no reuse": func(e exchange) {
		e.r.Close = true
		honest(e)
	},
	"silent retry": func(e exchange) {
		body := e.body()
		if e.n%25 == 0 {
			e.forwardTo(e.n, body)
		}
		e.send(e.forwardTo(e.n, body))
	},
	"error in trailers": func(e exchange) {
		r := e.forward()
		r.trailer = http.Header{"Grpc-Status": {"14"}}
		e.send(r)
	},
	"closes clients": func(e exchange) {
		e.w.Header().Set("Connection", "close")
		honest(e)
	},
	"compresses": func(e exchange) {
		e.w.Header().Set("Content-Encoding", "gzip")
		changingReplies(func(body []byte) []byte {
			var packed bytes.Buffer
			z := gzip.NewWriter(&packed)
			_, err := z.Write(body)
			must(errors.Join(err, z.Close()))
			return packed.Bytes()
		})(e)
	},
	"known loss": reloading(true, refusedAtReload, droppedAtReload, honest),
	"deaf":       reloading(false, 0, 0, honest),
	"always lossy": reloading(true, 0, 0, func(e exchange) {
		if e.n%10 == 0 {
			refusing(http.StatusServiceUnavailable)(e)
		} else {
			honest(e)
		}
	}),
	"forges at a reload": reloading(true, 0, 0, func(e exchange) {
		if e.w.Header().Get(generationHeader) == "2" {
			changingReplies(alter)(e)
		} else {
			honest(e)
		}
	}),
	"half reloaded": reloading(true, 0, 0, func(e exchange) {
		if e.n%2 == 0 {
			e.w.Header().Set(generationHeader, "1")
		}
		honest(e)
	}),
	"no header": reloading(true, 0, 0, func(e exchange) {
		e.w.Header().Del(generationHeader)
		honest(e)
	}),
	"no assets": func(e exchange) {
		if e.r.URL.Path == "/100k" {
			refusing(http.StatusBadGateway)(e)
		} else {
			honest(e)
		}
	},
	"wasteful": func(e exchange) {
		sha256.Sum256(make([]byte, 64<<10))
		honest(e)
	},
	"old HTTP":     func(e exchange) { e.sendRaw("HTTP/1.0", e.forward()) },
	"not found":    refusing(http.StatusNotFound),
	"too large":    refusing(http.StatusRequestEntityTooLarge),
	"rate limiter": refusing(http.StatusTooManyRequests),
	"overloaded":   overloaded(),
	"freezes":      after(100, func() { must(syscall.Kill(os.Getpid(), syscall.SIGSTOP)) }),
	"widens": after(30, func() {
		cpus, err := host.ThreadCPUs(os.Getppid())
		must(err)
		own, err := host.AllowedCPUs()
		must(err)
		_ = host.PinSelf(append(cpus, own...)) // a cpuset refuses
	}),
	"crashes": after(60, func() {
		fmt.Fprintln(os.Stderr, "out of luck")
		os.Exit(7)
	}),
	"leaks": after(30, func() {
		var kept [][]byte
		for range 256 {
			kept = append(kept, bytes.Repeat([]byte{1}, 1<<20))
		}
		fmt.Println("no limit stopped", len(kept), "MiB")
	}),
	"crc32":        echoing(crc32Of, bytes.Clone),
	"sha256":       echoing(sha256Of, bytes.Clone),
	"tail":         echoing(tailOf, bytes.Clone),
	"wrong crc32":  echoing(crc32Of, truncate),
	"wrong sha256": echoing(sha256Of, alter),
	"wrong tail":   echoing(tailOf, truncate),
}
