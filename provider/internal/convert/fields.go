package convert

import (
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Profile is the codec of a workload.
var Profile = object(func(o *fields, p *spec.Profile) {
	required(o, "name", String, &p.Name, "The name under which results are reported.")
	optional(o, "variant_of", String, &p.VariantOf, "The name of the block whose `for_each` has made the profile.")
	required(o, "connections", integer[int](), &p.Connections, "The number of connections that the generator opens to the target.")
	optional(o, "protocol", String, &p.Protocol, "What clients speak: `http1`, `http2`, `http3`, `grpc` or `websocket`. Null means `http1`.")
	optional(o, "upstream_protocol", String, &p.UpstreamProtocol, "What a proxy speaks to the origins: `http1` or `http2`. Null means `http1`, or the clients' protocol under `grpc` and `websocket`.")
	optional(o, "streams", integer[int](), &p.Streams, "Requests in flight on each connection. Null means 1.")
	optional(o, "requests_per_connection", integer[int](), &p.RequestsPerConnection, "The number of requests after which a connection is closed and opened again. Null means no limit.")
	optional(o, "threads", integer[int](), &p.Threads, "The number of generator threads. Null picks it from the generator's cores.")
	required(o, "timeout", Duration, &p.Timeout, "How long a request may take once it is sent.")
	optional(o, "deadline", Duration, &p.Deadline, "A request that is still unsent this long after it was due is dropped, and counts as `shed`. Null drops none.")
	required(o, "warmup", Duration, &p.Warmup, "How long load is sent before the measurement starts.")
	required(o, "cooldown", Duration, &p.Cooldown, "The pause after each turn.")
	optional(o, "hold", Duration, &p.Hold, "How long the target must keep up its sustained rate after the ramp, to confirm it. Null skips that.")
	required(o, "ramp", ramp, &p.Ramp, "The offered rate, which rises in a straight line. Equal ends give a constant rate.")
	required(o, "stop_early", boolean, &p.StopEarly, "Whether the ramp ends once the target has clearly collapsed.")
	required(o, "reference", reference, &p.Reference, "The reference rate: the offered rate at which latency and CPU per request are compared.")
	required(o, "objective", objective, &p.Objective, "The latency and errors that you accept. `slo_rps` is the highest rate that meets them.")
	optional(o, "request", request, &p.Request, "What the generator sends. A profile has this or `mix`.")
	optional(o, "mix", ListOf(mixEntry), &p.Mix, "Several kinds of request, each with its weight, in place of `request` and `expect`.")
	optional(o, "events", ListOf(event), &p.Events, "What bench does during the ramp: reloads, and origins that stop or slow down.")
	optional(o, "retries", integer[int](), &p.Retries, "How many times a proxy should retry a failed request at another origin. Null means never.")
	optional(o, "health_check", Duration, &p.HealthCheck, "The interval at which a proxy is asked to check each origin. Null means never.")
	optional(o, "expect", expect, &p.Expect, "What a reply must be like to count as a success. Null accepts any 2xx.")
	optional(o, "tls", String, &p.TLS, "The TLS version that clients speak, `1.2` or `1.3`. Null means plain text.")
	optional(o, "tls_resumption", boolean, &p.TLSResumption, "Whether a new connection resumes the TLS session of the one that it replaces.")
	optional(o, "access_log", boolean, &p.AccessLog, "Whether targets must log every request.")
	required(o, "error_budget", number, &p.ErrorBudget, "The share of requests, from 0 to 1, that may fail before the result is invalid. Failures that overload explains do not count.")
	optional(o, "relax", ListOf(word[spec.Check]()), &p.Relax, "The fairness checks that a target may break without making its result invalid.")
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
	required(o, "band", number, &r.Band, "How close to `rate` the ramp must be to count, as a share: 0.2 is from 20% below to 20% above.")
})

var objective = object(func(o *fields, v *spec.Objective) {
	required(o, "p99", Duration, &v.P99, "The highest acceptable 99th percentile of latency.")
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
	optional(o, "weight", number, &e.Weight, "How often the entry is sent, relative to the other entries' weights. Null means 1.")
	optional(o, "method", String, &e.Method, "The HTTP method. Null means `GET`, or `POST` with a body.")
	optional(o, "path", String, &e.Path, "The path, with any query.")
	optional(o, "paths", words, &e.Paths, "Paths that are used in turn, in place of `path`, with spaces between them.")
	requestContent(o, &e.Request)
	optional(o, "expect", expect, &e.Expect, "What a reply must be like to count as a success. Null accepts any 2xx.")
})

var event = object(func(o *fields, e *spec.Event) {
	requiredInList(o, "name", String, &e.Name, "The event's key in a result's `events`.")
	requiredInList(o, "action", word[spec.Action](), &e.Action, "`reload`, `stop_origin` or `slow_origin`.")
	requiredInList(o, "at", Duration, &e.At, "When it fires, from the start of the ramp.")
	optional(o, "every", Duration, &e.Every, "The time after which it fires again. Null means once.")
	optional(o, "times", integer[int](), &e.Times, "How often it fires. Null means until the ramp ends.")
	optional(o, "duration", Duration, &e.Duration, "How long an origin stays stopped or slow.")
	optional(o, "delay", Duration, &e.Delay, "How much later a slow origin answers. Null means half of the timeout.")
	optional(o, "origin", integer[int](), &e.Origin, "The origin that stops or slows down, counted from 1. Null means the first.")
})

var expect = object(func(o *fields, e *spec.Expect) {
	optional(o, "status", integer[int](), &e.Status, "The one HTTP status that counts as a success. Null accepts any 2xx.")
	optional(o, "echo", String, &e.Echo, "What a service's reply must contain to show that it read the request body: the body's `crc32`, its `sha256` or its `tail`.")
	optional(o, "tail_bytes", integer[int](), &e.TailBytes, "How many of the body's last bytes the reply must contain, when `echo` is `tail`.")
})

var originPool = object(func(o *fields, v *spec.OriginPool) {
	required(o, "name", String, &v.Name, "The pool's name.")
	required(o, "count", integer[int](), &v.Count, "The number of origins.")
	optional(o, "bodies", MapOf(size), &v.Bodies, "The length of the reply for each path. A path that ends in `*` matches every path with that prefix.")
	optional(o, "delay", Duration, &v.Delay, "How long an origin waits before it answers. With `delay_p99` it is the median.")
	optional(o, "delay_p99", Duration, &v.DelayP99, "The 99th percentile of the delay, which then follows a log-normal distribution. Null means a fixed delay.")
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
	optional(o, "kind", word[spec.Kind](), &t.Kind, "`proxy`, `service`, or `direct` for load that goes straight to the origins. Required, unless the target has a `url`.")
	optional(o, "requires", ListOf(String), &t.Requires, "Programs without which the target is skipped.")
	optional(o, "protocols", ListOf(String), &t.Protocols, "The protocols that the target speaks. It is skipped under a profile with any other. Null means all of them.")
	optional(o, "unsupported_output", String, &t.UnsupportedOutput, "A regular expression for what the target prints when it fails to start because its build lacks the protocol. It is then skipped.")
	optional(o, "no_failover", boolean, &t.NoFailover, "Whether the target is skipped under a profile that asks for retries or health checks.")
	optional(o, "url", String, &t.URL, "The address of a service that bench does not start. It is kept out of results and reports.")
	optional(o, "ca", String, &t.CA, "The certificates, in PEM, to trust for an https `url` in place of the system's.")
	optional(o, "insecure", boolean, &t.Insecure, "Whether any certificate is trusted for an https `url`.")
	optional(o, "source", source, &t.Source, "What is fetched and built for `process`.")
	optional(o, "process", program, &t.Process, "How the target is started as a process.")
	optional(o, "application", program, &t.Application, "The `application` block, which says how a service gets ready and how it receives a suite's requests.")
	optional(o, "container", program, &t.Container, "How the target is started as a container. A target needs this or `process`, unless it is `direct` or has a `url`.")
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
	optional(o, "vars", String, &p.Vars, "The target's `vars`, merged with those of what it extends, as a JSON object. In a variant it also contains `each`.")
	optional(o, "templates", MapOf(String), &p.Templates, "The text of each template that `source` names.")
})

// Fleet is the codec of a set of machines.
var Fleet = object(func(o *fields, f *spec.Fleet) {
	optional(o, "name", String, &f.Name, "What messages call the fleet. Null means `ssh`, or `local` for a fleet without hosts.")
	optional(o, "hosts", ListOf(host), &f.Hosts, "The hosts: one or more generators, one target, and any number of origins. Several may be the same machine. Targets with a `url` need only generators. Null means this machine.")
	optional(o, "bastion", object(login), &f.Bastion, "An SSH jump host, through which every host is reached unless it sets `direct`.")
	optional(o, "sizes", mapBy[spec.Role](machineSize), &f.Sizes, "The least that the machines of each role must have, by role.")
	optional(o, "runtime", word[spec.Runtime](), &f.Runtime, "How to run a target that has both forms: `process` or `container`. Null means `process`.")
	optional(o, "no_pull", boolean, &f.NoPull, "Whether only the images that a host already has are used.")
	optional(o, "tune", boolean, &f.Tune, "Whether the kernel's network limits are raised for each turn, and restored after it.")
	optional(o, "boot_timeout", Duration, &f.BootTimeout, "How long a host may take to answer. Null means `"+formatDuration(spec.DefaultBootTimeout)+"`.")
})

var host = object(func(o *fields, h *spec.Host) {
	login(o, &h.Login)
	requiredInList(o, "name", String, &h.Name, "The host's name, which must be unique in the fleet.")
	requiredInList(o, "role", word[spec.Role](), &h.Role, "`generator`, `target` or `origin`.")
	optional(o, "load_address", String, &h.LoadAddress, "The IP address for load traffic. Null means the one that SSH arrives at.")
	optional(o, "direct", boolean, &h.Direct, "Whether the host is reached without the bastion.")
})

func login(o *fields, l *spec.Login) {
	requiredInList(o, "address", String, &l.Address, "The SSH server's host, or an alias in `~/.ssh/config`, with an optional port.")
	optional(o, "user", String, &l.User, "The user to log in as. Null means the one that `ssh` would use.")
	optional(o, "private_key_file", String, &l.PrivateKeyFile, "The path of the user's key. Null leaves it to the provider's `private_keys` and the keys that `ssh` would try.")
	optional(o, "host_key", String, &l.HostKey, "The machine's public key. Null looks it up in `known_hosts_file`.")
	optional(o, "known_hosts_file", String, &l.KnownHostsFile, "The path of a file that lists the machine's key. Null means the files that `ssh` reads, such as `~/.ssh/known_hosts`.")
}

var machineSize = object(func(o *fields, s *spec.MachineSize) {
	requiredInList(o, "count", integer[int](), &s.Count, "The number of machines.")
	requiredInList(o, "cores", integer[int](), &s.Cores, "The number of cores of each machine.")
	requiredInList(o, "memory", size, &s.Memory, "The memory of each machine, such as `8GB`.")
})
