package convert

import (
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Profile is the codec of a workload.
var Profile = object(func(o *fields, p *spec.Profile) {
	required(o, "name", String, &p.Name, "The name under which results are reported.")
	optional(o, "variant_of", String, &p.VariantOf, "The name of the block whose `for_each` has made the profile.")
	required(o, "connections", integer[int](), &p.Connections, "Client connections.")
	optional(o, "protocol", String, &p.Protocol, "What clients speak: `http1`, `http2`, `http3`, `grpc` or `websocket`. Null is `http1`.")
	optional(o, "upstream_protocol", String, &p.UpstreamProtocol, "What a proxy speaks to the origins: `http1` or `http2`. Null is `http1`, or the clients' protocol under `grpc` and `websocket`.")
	optional(o, "streams", integer[int](), &p.Streams, "Requests in flight on each connection. Null is 1.")
	optional(o, "requests_per_connection", integer[int](), &p.RequestsPerConnection, "The number of requests after which a connection is closed and opened again. Null is no limit.")
	optional(o, "threads", integer[int](), &p.Threads, "Generator threads. Null leaves it to the generator's cores.")
	required(o, "timeout", Duration, &p.Timeout, "How long a request may take from its send.")
	optional(o, "deadline", Duration, &p.Deadline, "A request still unsent this long after it was due is shed. Null sheds nothing.")
	required(o, "warmup", Duration, &p.Warmup, "How long load is sent before the clock starts.")
	required(o, "cooldown", Duration, &p.Cooldown, "The pause after each turn.")
	optional(o, "hold", Duration, &p.Hold, "How long the sustained rate is confirmed after the ramp. Null skips that.")
	required(o, "ramp", ramp, &p.Ramp, "The offered load.")
	required(o, "stop_early", boolean, &p.StopEarly, "Whether the ramp ends once the target has clearly collapsed.")
	required(o, "reference", reference, &p.Reference, "The offered rate at which latency and CPU per request are taken.")
	required(o, "objective", objective, &p.Objective, "The service level behind `slo_rps`.")
	optional(o, "request", request, &p.Request, "What the generator sends. A profile has this or `mix`.")
	optional(o, "mix", ListOf(mixEntry), &p.Mix, "Several kinds of request, each with its weight, in place of `request` and `expect`.")
	optional(o, "events", ListOf(event), &p.Events, "What bench does during the ramp: reloads, and origins that stop or slow down.")
	optional(o, "retries", integer[int](), &p.Retries, "How often a proxy is asked to try another origin with a request that one has failed. Null is never.")
	optional(o, "health_check", Duration, &p.HealthCheck, "The interval at which a proxy is asked to check each origin. Null is never.")
	optional(o, "expect", expect, &p.Expect, "What a reply must be to count. Null accepts any 2xx.")
	optional(o, "tls", String, &p.TLS, "The TLS version that clients speak, `1.2` or `1.3`. Null is plain text.")
	optional(o, "tls_resumption", boolean, &p.TLSResumption, "Whether a new connection resumes the TLS session of the one that it replaces.")
	optional(o, "access_log", boolean, &p.AccessLog, "Whether targets must log every request.")
	required(o, "error_budget", number, &p.ErrorBudget, "The share of requests, from 0 to 1, that may fail below the knee.")
	optional(o, "relax", ListOf(word[spec.Check]()), &p.Relax, "The fairness checks that do not void a result.")
	required(o, "origins", originPool, &p.Origins, "The servers behind a proxy.")
})

var ramp = object(func(o *fields, r *spec.Ramp) {
	required(o, "from", number, &r.From, "Requests per second at the start.")
	required(o, "to", number, &r.To, "Requests per second at the end.")
	required(o, "duration", Duration, &r.Duration, "The length of the ramp.")
	optional(o, "poisson", boolean, &r.Poisson, "Whether arrivals are spaced at random instead of evenly.")
	optional(o, "seed", integer[int64](), &r.Seed, "The seed of random arrivals, of the order of a mix, and of the origins' delays.")
})

var reference = object(func(o *fields, r *spec.Reference) {
	required(o, "rate", number, &r.Rate, "Requests per second. It must lie on the ramp.")
	required(o, "band", number, &r.Band, "The share of `rate` on either side that counts as that rate.")
})

var objective = object(func(o *fields, v *spec.Objective) {
	required(o, "p99", Duration, &v.P99, "The highest 99th percentile of latency.")
	required(o, "errors", number, &v.Errors, "The share of requests, from 0 to 1, that may fail.")
})

var request = object(func(o *fields, r *spec.Request) {
	required(o, "method", String, &r.Method, "The HTTP method.")
	required(o, "path", String, &r.Path, "The path, with any query.")
	requestContent(o, r)
})

func requestContent(o *fields, r *spec.Request) {
	optional(o, "headers", MapOf(String), &r.Headers, "Further request headers.")
	optional(o, "body", textBody, &r.Body, "A fixed body, as text.")
	optional(o, "body_base64", binaryBody, &r.Body, "A fixed body that is not plain text, in base64.")
	optional(o, "body_size", size, &r.BodySize, "The length of a generated body that differs per request, such as `1MiB`.")
	optional(o, "chunked", boolean, &r.Chunked, "Whether the body is sent in chunks.")
}

var mixEntry = object(func(o *fields, e *spec.MixEntry) {
	requiredInList(o, "name", String, &e.Name, "The entry's key in a result's `mix`.")
	optional(o, "weight", number, &e.Weight, "Its part of the requests, against the other entries' weights. Null is 1.")
	optional(o, "method", String, &e.Method, "The HTTP method. Null is `GET`, or `POST` with a body.")
	optional(o, "path", String, &e.Path, "The path, with any query.")
	optional(o, "paths", words, &e.Paths, "Paths that are used in turn, in place of `path`, with spaces between them.")
	requestContent(o, &e.Request)
	optional(o, "expect", expect, &e.Expect, "What a reply must be to count. Null accepts any 2xx.")
})

var event = object(func(o *fields, e *spec.Event) {
	requiredInList(o, "name", String, &e.Name, "The event's key in a result's `events`.")
	requiredInList(o, "action", word[spec.Action](), &e.Action, "`reload`, `stop_origin` or `slow_origin`.")
	requiredInList(o, "at", Duration, &e.At, "When it fires, from the start of the ramp.")
	optional(o, "every", Duration, &e.Every, "The time after which it fires again. Null is once.")
	optional(o, "times", integer[int](), &e.Times, "How often it fires. Null is until the ramp ends.")
	optional(o, "duration", Duration, &e.Duration, "How long an origin stays stopped or slow.")
	optional(o, "delay", Duration, &e.Delay, "How much later a slow origin answers. Null is half of the timeout.")
	optional(o, "origin", integer[int](), &e.Origin, "The origin that stops or slows down, counted from 1. Null is the first.")
})

var expect = object(func(o *fields, e *spec.Expect) {
	optional(o, "status", integer[int](), &e.Status, "The one status that counts. Null accepts any 2xx.")
	optional(o, "echo", String, &e.Echo, "What a service's reply must hold of the request body: `crc32`, `sha256` or `tail`.")
	optional(o, "tail_bytes", integer[int](), &e.TailBytes, "The length of the tail that `echo` asks for.")
})

var originPool = object(func(o *fields, v *spec.OriginPool) {
	required(o, "name", String, &v.Name, "The pool's name.")
	required(o, "count", integer[int](), &v.Count, "The number of origins.")
	optional(o, "bodies", MapOf(size), &v.Bodies, "The length of the reply for each path. One that ends in `*` stands for all that begin like it.")
	optional(o, "delay", Duration, &v.Delay, "How long an origin waits before it answers. With `delay_p99` it is the median.")
	optional(o, "delay_p99", Duration, &v.DelayP99, "The 99th percentile of a log-normal delay. Null is a fixed one.")
	optional(o, "process", program, &v.Process, "How one origin is started. Null selects the embedded origin.")
})

// Limits is the codec of a target's share of a machine.
var Limits = object(func(o *fields, l *spec.Limits) {
	required(o, "name", String, &l.Name, "The name under which results are reported.")
	required(o, "cpus", number, &l.CPUs, "The CPU quota, in cores.")
	required(o, "memory", size, &l.Memory, "The memory limit, such as `4GiB`.")
	required(o, "cpu_period", Duration, &l.CPUPeriod, "The interval over which the CPU quota is counted.")
})

// Target is the codec of a subject of the benchmark.
var Target = object(func(o *fields, t *spec.Target) {
	requiredInList(o, "name", String, &t.Name, "The target's key in `results`.")
	optional(o, "variant_of", String, &t.VariantOf, "The name of the block whose `for_each` has made the target.")
	optional(o, "description", String, &t.Description, "What the target is.")
	optional(o, "kind", word[spec.Kind](), &t.Kind, "`proxy`, `service`, or `direct` for load that goes straight to the origins. Required, except beside a `url`.")
	optional(o, "requires", ListOf(String), &t.Requires, "Programs without which the target is skipped.")
	optional(o, "protocols", ListOf(String), &t.Protocols, "The protocols that the target speaks. Under any other it is skipped. Null tries each.")
	optional(o, "unsupported_output", String, &t.UnsupportedOutput, "A regular expression for what the target prints when it fails to start because its build lacks the protocol. It is then skipped.")
	optional(o, "no_failover", boolean, &t.NoFailover, "Whether the target is skipped under a profile that asks for retries or health checks.")
	optional(o, "url", String, &t.URL, "The address of a service that bench does not start. It is kept out of results and reports.")
	optional(o, "ca", String, &t.CA, "The certificates, in PEM, to trust for an https `url` in place of the system's.")
	optional(o, "insecure", boolean, &t.Insecure, "Whether any certificate is trusted for an https `url`.")
	optional(o, "source", source, &t.Source, "What is fetched and built for `process`.")
	optional(o, "process", program, &t.Process, "How the target is started as a process.")
	optional(o, "application", program, &t.Application, "The `application` block, which says how a service takes a suite.")
	optional(o, "container", program, &t.Container, "How the target is started as a container. A `direct` target has neither, nor has one with a `url`.")
})

var source = object(func(o *fields, s *spec.Source) {
	optional(o, "git", String, &s.Git, "The repository's URL.")
	optional(o, "ref", String, &s.Ref, "A tag, branch or commit. It is resolved at apply.")
	optional(o, "releases", MapOf(release), &s.Releases, "The download for `amd64`, `arm64` or `any`.")
	optional(o, "files", MapOf(String), &s.Files, "The text of each file that is added before the build.")
	optional(o, "build", ListOf(String), &s.Build, "The program that builds it, and its arguments.")
	optional(o, "env", MapOf(String), &s.Env, "Environment variables for the build.")
})

var release = object(func(o *fields, r *spec.Release) {
	requiredInList(o, "url", String, &r.URL, "A tar.gz, a zip or a bare file.")
	requiredInList(o, "sha256", String, &r.SHA256, "Its checksum, in hex.")
})

var program = object(func(o *fields, p *spec.Program) {
	required(o, "source", String, &p.Source, "The block's HCL, unevaluated because ports and folders are known only at run time.")
	optional(o, "vars", String, &p.Vars, "The target's `vars`, merged with those of what it extends, as a JSON object. In a variant it also holds `each`.")
	optional(o, "templates", MapOf(String), &p.Templates, "The text of each template that `source` names.")
})

// Fleet is the codec of a set of machines.
var Fleet = object(func(o *fields, f *spec.Fleet) {
	optional(o, "name", String, &f.Name, "What messages call the fleet.")
	optional(o, "hosts", ListOf(host), &f.Hosts, "One or more generators, one target unless every target is a `url`, and any number of origins. Null is this machine.")
	optional(o, "bastion", object(login), &f.Bastion, "The way to every host that is not `direct`.")
	optional(o, "sizes", mapBy[spec.Role](machineSize), &f.Sizes, "What the machines of each role should be.")
	optional(o, "runtime", word[spec.Runtime](), &f.Runtime, "`process` or `container`, for a target that has both. Null prefers the process.")
	optional(o, "no_pull", boolean, &f.NoPull, "Whether only the images that a host already has are used.")
	optional(o, "tune", boolean, &f.Tune, "Whether the kernel's network limits are raised for each turn, and restored after it.")
	optional(o, "boot_timeout", Duration, &f.BootTimeout, "How long a host may take to answer. Null is `"+formatDuration(spec.DefaultBootTimeout)+"`.")
})

var host = object(func(o *fields, h *spec.Host) {
	login(o, &h.Login)
	requiredInList(o, "name", String, &h.Name, "The host's name.")
	requiredInList(o, "role", word[spec.Role](), &h.Role, "`generator`, `target` or `origin`.")
	optional(o, "load_address", String, &h.LoadAddress, "The IP address for load traffic. Null is the one that SSH arrives at.")
	optional(o, "direct", boolean, &h.Direct, "Whether the host is reached without the bastion.")
})

func login(o *fields, l *spec.Login) {
	requiredInList(o, "address", String, &l.Address, "The host of the SSH server, and its port unless that is 22.")
	optional(o, "user", String, &l.User, "The user to log in as. Null is the local user's name.")
	optional(o, "private_key_file", String, &l.PrivateKeyFile, "The path of the user's key. Null leaves it to the provider's `private_keys` and ssh-agent.")
	optional(o, "host_key", String, &l.HostKey, "The machine's public key. Null looks it up in `known_hosts_file`.")
	optional(o, "known_hosts_file", String, &l.KnownHostsFile, "The path of a file that lists the machine's key. Null is `~/.ssh/known_hosts`.")
}

var machineSize = object(func(o *fields, s *spec.MachineSize) {
	requiredInList(o, "count", integer[int](), &s.Count, "The number of machines.")
	requiredInList(o, "cores", integer[int](), &s.Cores, "The cores of each.")
	requiredInList(o, "memory", size, &s.Memory, "The memory of each, such as `8GB`.")
})
