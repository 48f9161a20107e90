package cli

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"net/textproto"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/net/http/httpguts"

	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store/scrub"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/engine"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// maxBodyFile is what a spec allows too: the file is held in memory.
const maxBodyFile = 64 << 20

type loadFlags struct {
	cfg                         engine.Config
	rate, arrivals              string
	requests                    count
	warmup, hold                time.Duration
	headers, sources            []string
	body, bodyFile, bodySize    string
	ca, sni, tlsVersion         string
	cert, key, script, contains string
	insecure                    bool
	json, spectrum, uncorrected bool
	out                         string
}

func (f *loadFlags) register(cmd *cobra.Command) {
	cfg, flags := &f.cfg, cmd.Flags()
	cfg.Connections, cfg.Threads, cfg.Timeout, cfg.Schedule.Duration = 10, 1, time.Second, 10*time.Second
	flags.SortFlags = false
	flags.StringVarP(&f.rate, "rate", "R", "", "requests a second: N, a ramp FROM:TO, or max for a closed loop")
	flags.VarP((*span)(&cfg.Schedule.Duration), "duration", "d", "how long to send")
	flags.VarP((*count)(&cfg.Connections), "connections", "c", "connections to keep open")
	flags.StringVar(&cfg.Protocol, "protocol", "", "http1 (default), http2, http3, grpc or websocket")
	flags.Var((*count)(&cfg.Streams), "streams", "requests in flight on each connection (default 1)")
	flags.Var((*count)(&cfg.RequestsPerConnection), "requests-per-connection", "close each connection after this many, and open another")
	flags.VarP((*count)(&cfg.Threads), "threads", "t", "threads that share the connections")
	flags.VarP(&f.requests, "requests", "n", "with --rate max, stop after this many")
	flags.VarP((*span)(&cfg.Timeout), "timeout", "T", "how long to wait for a reply, once its request is sent")
	flags.Var((*span)(&cfg.Deadline), "deadline", "give up on a request that is still unsent this long after it was due")
	flags.Var((*span)(&f.warmup), "warmup", "first send unmeasured load for this long")
	flags.Var((*span)(&f.hold), "hold", "after a ramp, confirm the sustained rate for this long")
	flags.StringVar(&f.arrivals, "arrivals", "even", "spacing of requests: even or poisson")
	flags.Int64Var(&cfg.Schedule.Seed, "seed", 0, "seed of Poisson arrivals")
	flags.StringVarP(&cfg.Method, "method", "X", "", "HTTP method (default GET, or POST with a body)")
	flags.StringArrayVarP(&f.headers, "header", "H", nil, "add a header, as 'Name: value'")
	flags.StringVar(&f.body, "body", "", "send this text as the body")
	flags.StringVar(&f.bodyFile, "body-file", "", "send this file as the body")
	flags.StringVar(&f.bodySize, "body-size", "", "send a generated body of this size, such as 1MiB")
	flags.BoolVar(&cfg.Chunked, "chunked", false, "send the body in chunks")
	flags.IntVar(&cfg.Expect.Status, "expect-status", 0, "the one status that counts as ok (default: any 2xx)")
	flags.StringVar(&f.contains, "expect-text", "", "text that each reply's body must contain; under websocket it replaces the check of the echo")
	flags.StringVar(&f.cert, "cert", "", "present the client certificate in this PEM file")
	flags.StringVar(&f.key, "key", "", "the PEM file with the client certificate's key, if --cert does not hold it")
	flags.BoolVar(&cfg.TLSResumption, "tls-resumption", false, "let each new connection resume the TLS session of the one before")
	flags.StringVar(&f.ca, "ca", "", "trust the certificates in this PEM file")
	flags.StringVar(&f.sni, "sni", "", "server name to send and verify")
	flags.StringVar(&f.tlsVersion, "tls-version", "", "speak only TLS 1.2 or 1.3")
	flags.BoolVarP(&f.insecure, "insecure", "k", false, "do not verify the certificate")
	flags.StringSliceVar(&f.sources, "source", nil, "local addresses to connect from")
	flags.StringVar(&cfg.UnixSocket, "unix-socket", "", "connect to this path instead of the URL's host")
	flags.BoolVar(&cfg.Portable, "portable", false, "use goroutines instead of epoll, as on macOS and Windows")
	flags.BoolVarP(&f.spectrum, "latency", "L", false, "print the latency distribution")
	flags.BoolVarP(&f.uncorrected, "u_latency", "U", false, "also print the distribution of service time, which wrk2 calls uncorrected latency")
	flags.StringVarP(&f.script, "script", "s", "", "")
	flags.Lookup("script").Hidden = true
	flags.BoolVar(&f.json, "json", false, "print the summary as JSON")
	flags.StringVar(&f.out, "out", "", "write the HTML report, raw windows and HdrHistogram files to this folder")
	cmd.MarkFlagsMutuallyExclusive("body", "body-file", "body-size")
	require(cmd, "rate")
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return cmd.Root().FlagErrorFunc()(cmd, withoutCredentials(err))
	})
}

// config turns the flags into the engine's settings. The engine checks their sense.
func (f *loadFlags) config(url string, durationGiven bool) (engine.Config, error) {
	if f.script != "" {
		return f.cfg, errors.New("bench runs no Lua script: set the request with --method, --header and --body or --body-file, and for several requests write a suite (docs/suites.md)")
	}
	f.cfg.URL, f.cfg.Reply.Contains = url, []byte(f.contains)
	f.cfg.Schedule.Requests = int64(f.requests)
	if f.requests > 0 && !durationGiven {
		f.cfg.Schedule.Duration = 0
	}
	err := errors.Join(f.readSchedule(), f.readHeaders(), f.readBody(), f.readSources(), f.readTLS(), f.readCertificate())
	if err == nil {
		err = f.cfg.Validate()
	}
	return f.cfg.Completed(), withoutCredentials(err)
}

// withoutCredentials hides what the error quotes of any URL, since one may be given in the place of another value.
func withoutCredentials(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(scrub.Text(err.Error()))
}

func (f *loadFlags) readSchedule() error {
	s := &f.cfg.Schedule
	if err := parseRate(f.rate, s); err != nil {
		return err
	}
	s.Poisson = f.arrivals == "poisson"
	if !s.Poisson && f.arrivals != "even" {
		return fmt.Errorf("--arrivals is even or poisson, not %q", f.arrivals)
	}
	if f.hold > 0 && s.From >= s.To {
		return errors.New("--hold needs a ramp before it: give --rate FROM:TO")
	}
	f.cfg.Warmup = stage.WarmupFor(*s, f.warmup, f.cfg.Connections, 0)
	return nil
}

func (f *loadFlags) readHeaders() error {
	for i, header := range f.headers {
		name, value, found := strings.Cut(header, ":")
		// Where the name is wrong, it is not known where the value begins.
		if !found || !httpguts.ValidHeaderFieldName(name) {
			return fmt.Errorf("header %d is not of the form 'Name: value' (it is not shown here, since it may hold a credential)", i+1)
		}
		f.cfg.Headers = append(f.cfg.Headers, protocol.Header{Name: name, Value: textproto.TrimString(value)})
	}
	return nil
}

func (f *loadFlags) readBody() (err error) {
	f.cfg.Body = []byte(f.body)
	switch {
	case f.bodySize != "":
		f.cfg.BodySize, err = spec.ParseSize(f.bodySize)
	case f.bodyFile != "":
		f.cfg.Body, err = readBodyFile(f.bodyFile)
	}
	hasBody := f.body+f.bodyFile+f.bodySize != "" && f.cfg.Completed().Protocol != catalog.WebSocket
	if f.cfg.Method == "" && (hasBody || f.cfg.Protocol == catalog.GRPC) {
		f.cfg.Method = "POST"
	}
	return err
}

func readBodyFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxBodyFile+1))
	if len(data) > maxBodyFile {
		return nil, fmt.Errorf("%s is over the limit of %d MiB; --body-size sends larger bodies", path, maxBodyFile>>20)
	}
	return data, err
}

func (f *loadFlags) readSources() error {
	for _, text := range f.sources {
		source, err := netip.ParseAddr(text)
		if err != nil {
			return fmt.Errorf("--source: %w", err)
		}
		f.cfg.Sources = append(f.cfg.Sources, source)
	}
	return nil
}

func (f *loadFlags) readTLS() error {
	only, known := map[string]uint16{"": 0, "1.2": tls.VersionTLS12, "1.3": tls.VersionTLS13}[f.tlsVersion]
	if !known {
		return fmt.Errorf("--tls-version is 1.2 or 1.3, not %q", f.tlsVersion)
	}
	f.cfg.TLS = &tls.Config{ServerName: f.sni, InsecureSkipVerify: f.insecure, MinVersion: only, MaxVersion: only}
	if f.ca == "" {
		return nil
	}
	pem, err := os.ReadFile(f.ca)
	f.cfg.TLS.RootCAs = x509.NewCertPool()
	if err == nil && !f.cfg.TLS.RootCAs.AppendCertsFromPEM(pem) {
		return fmt.Errorf("%s holds no PEM certificate", f.ca)
	}
	return err
}

func (f *loadFlags) readCertificate() error {
	switch {
	case f.cert == "" && f.key != "":
		return errors.New("--key goes with --cert")
	case f.cert == "" || f.cfg.TLS == nil:
		return nil
	case !strings.HasPrefix(strings.ToLower(f.cfg.Completed().URL), "https:"):
		return errors.New("--cert needs an https URL")
	}
	pair, err := tls.LoadX509KeyPair(f.cert, cmp.Or(f.key, f.cert))
	if err != nil {
		return fmt.Errorf("--cert and --key must be PEM files with a certificate and its unencrypted key: %w", err)
	}
	// Go would otherwise send nothing to a server that names other issuers, which hides the cause of a refusal.
	f.cfg.TLS.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	return nil
}
