// Package spec reads HCL into validated values: profiles, suites, limits, targets, origin pools,
// fleets and benchmarks. It imports the built-in specs, internal/specfile with its sub-packages,
// check and phrase of internal/judge, and caps, catalog and delay of internal/wire.
//
// Values are self-contained. They hold no path of the checkout and no
// reference to one another, so Terraform can plan them and pass them on.
package spec

import "time"

// Spec is every block of the built-in specs and the user's, by name.
type Spec struct {
	Profiles map[string]Profile
	Limits   map[string]Limits
	Targets  map[string]Target
	Origins  map[string]OriginPool
	Fleets   map[string]Fleet
	Suites   map[string]Suite
	// Benchmarks hold a copy of every block that they name.
	Benchmarks map[string]Benchmark
	// TargetVariants and ProfileVariants list, for each block with for_each, the names that it makes, in order.
	TargetVariants, ProfileVariants map[string][]string
	// Overridden lists, for each var that LoadWithVars was given, the targets that it has changed.
	Overridden map[string][]string
}

// Profile is a workload. In one that Load returns, every field holds its effective
// value, or zero where its comment says what that means. bench.Options says which defaults one that is built by hand gets.
type Profile struct {
	Name string `json:"name"`
	// VariantOf names the block whose for_each has made this profile, if one has.
	VariantOf   string `json:"variant_of,omitzero"`
	Connections int    `json:"connections"`
	// Protocol is what clients speak: "http2", "http3", "grpc" or "websocket". Empty is "http1".
	Protocol string `json:"protocol,omitzero"`
	// UpstreamProtocol is "http2" if a proxy must speak that to the origins. Empty is "http1", or under gRPC and WebSocket the clients' protocol.
	UpstreamProtocol string `json:"upstream_protocol,omitzero"`
	// Streams is the number of requests in flight on each connection; 0 is 1.
	Streams int `json:"streams,omitzero"`
	// RequestsPerConnection is the number after which a connection is closed and opened again; 0 is no limit.
	RequestsPerConnection int `json:"requests_per_connection,omitzero"`
	// Threads is the number of generator threads; 0 leaves it to the generator's cores.
	Threads int `json:"threads,omitzero"`
	// Timeout runs from the send.
	Timeout time.Duration `json:"timeout_ns"`
	// Deadline sheds a request that is still unsent this long after its
	// scheduled instant; 0 sheds nothing.
	Deadline time.Duration `json:"deadline_ns,omitzero"`
	Warmup   time.Duration `json:"warmup_ns"`
	Cooldown time.Duration `json:"cooldown_ns"`
	// Hold is how long the sustained rate is confirmed after the ramp; 0 skips it.
	Hold time.Duration `json:"hold_ns,omitzero"`
	Ramp Ramp          `json:"ramp"`
	// StopEarly ends the ramp once the target has clearly collapsed.
	StopEarly bool      `json:"stop_early"`
	Reference Reference `json:"reference"`
	Objective Objective `json:"objective"`
	// Request and Expect are zero if Mix takes their place.
	Request Request    `json:"request"`
	Expect  Expect     `json:"expect"`
	Mix     []MixEntry `json:"mix,omitzero"`
	// Events happen during the ramp.
	Events []Event `json:"events,omitzero"`
	// Retries is how often a proxy is asked to try another origin with a request that one has failed.
	Retries int `json:"retries,omitzero"`
	// HealthCheck is the interval at which a proxy is asked to check each origin; 0 is never.
	HealthCheck time.Duration `json:"health_check_ns,omitzero"`
	// TLS is the version that clients speak, "1.2" or "1.3"; empty is plain text.
	TLS string `json:"tls,omitzero"`
	// TLSResumption makes each new connection resume the session of the one that it replaces.
	TLSResumption bool `json:"tls_resumption,omitzero"`
	AccessLog     bool `json:"access_log,omitzero"`
	// ErrorBudget is the share of requests, in [0, 1], that may fail below the knee.
	ErrorBudget float64 `json:"error_budget"`
	// Relax names the checks that do not void a result.
	Relax   []Check    `json:"relax,omitzero"`
	Origins OriginPool `json:"origins"`
}

// Check names a fairness rule, such as "keep_alive". A broken rule is the reason code of an invalid result.
type Check string

// Ramp is the offered load, in requests per second. From equal to To is a constant rate.
type Ramp struct {
	From     float64       `json:"from"`
	To       float64       `json:"to"`
	Duration time.Duration `json:"duration_ns"`
	// Poisson spaces arrivals at random instead of evenly. Seed decides them, the order of a mix, and the origins' delays.
	Poisson bool  `json:"poisson,omitzero"`
	Seed    int64 `json:"seed,omitzero"`
}

// Reference is the offered rate at which headline latency and cost are taken.
type Reference struct {
	Rate float64 `json:"rate"`
	// Band is the share of Rate, in (0, 1), on either side that counts as that rate.
	Band float64 `json:"band"`
}

// Objective is the service level behind slo_rps.
type Objective struct {
	P99 time.Duration `json:"p99_ns"`
	// Errors is the share of requests, in [0, 1], that may fail.
	Errors float64 `json:"errors"`
}

// Request is what the generator sends. At most one of Body and BodySize is set.
type Request struct {
	Method  string            `json:"method"`
	Path    string            `json:"path"`
	Headers map[string]string `json:"headers,omitzero"`
	// Body is sent as it is with every request.
	Body []byte `json:"body,omitzero"`
	// BodySize is the length of a generated body that differs per request.
	BodySize int64 `json:"body_size,omitzero"`
	Chunked  bool  `json:"chunked,omitzero"`
}

// Expect is what a reply must be to count.
type Expect struct {
	// Status is the one code that counts; 0 accepts any 2xx.
	Status int `json:"status,omitzero"`
	// Echo is what a service's reply must hold of the request body: "crc32"
	// (IEEE), "sha256" or "tail"; empty asks for nothing.
	Echo string `json:"echo,omitzero"`
	// TailBytes is the length of the tail that Echo asks for.
	TailBytes int `json:"tail_bytes,omitzero"`
}

// MixEntry is one of several kinds of request in a load.
type MixEntry struct {
	Name string `json:"name"`
	// Weight is its part of the requests, against those of the other entries.
	Weight float64 `json:"weight"`
	Request
	// Paths, if there are any, take the place of Path, and are used in turn.
	Paths  []string `json:"paths,omitzero"`
	Expect Expect   `json:"expect,omitzero"`
}

// Action is what an event does.
type Action string

// The actions.
const (
	Reload     Action = "reload"      // the target loads its config again
	StopOrigin Action = "stop_origin" // an origin drops its connections, and refuses new ones
	SlowOrigin Action = "slow_origin" // an origin answers later
)

// Event is something that bench does during a ramp, once or repeatedly.
type Event struct {
	Name   string `json:"name"`
	Action Action `json:"action"`
	// At counts from the start of the ramp.
	At time.Duration `json:"at_ns"`
	// Every, if set, repeats the event until the ramp ends or, if Times is set, until it has fired that often.
	Every time.Duration `json:"every_ns,omitzero"`
	Times int           `json:"times,omitzero"`
	// Duration is how long an origin stays stopped or slow, and Delay how much later a slow one answers.
	Duration time.Duration `json:"duration_ns,omitzero"`
	Delay    time.Duration `json:"delay_ns,omitzero"`
	// Origin counts from 1; 0 is the first.
	Origin int `json:"origin,omitzero"`
}

// Limits is the share of a machine that a target gets.
type Limits struct {
	Name   string  `json:"name"`
	CPUs   float64 `json:"cpus"`
	Memory int64   `json:"memory_bytes"`
	// CPUPeriod is the interval over which the CPU quota is counted. It shapes
	// the latency tail of a throttled target.
	CPUPeriod time.Duration `json:"cpu_period_ns"`
}

// Kind says what stands between the generator and the origins.
type Kind string

// The kinds of target.
const (
	Proxy   Kind = "proxy"   // forwards to the origins
	Service Kind = "service" // answers by itself; no origins are started
	Direct  Kind = "direct"  // nothing: the load goes straight to the origins
)

// Target is a subject of the benchmark.
type Target struct {
	Name string
	// VariantOf names the block whose for_each has made this target, if one has.
	VariantOf   string
	Description string
	Kind        Kind
	// Requires names programs without which the target is skipped, not failed.
	Requires []string
	// Protocols lists those that it speaks. Under any other it is skipped. If there are none, it is tried under each.
	Protocols []string
	// UnsupportedOutput is a regular expression. A target that fails to start and prints a match was built without the profile's protocol, and is skipped.
	UnsupportedOutput string
	// NoFailover skips the target under a profile that asks for retries or health checks.
	NoFailover bool
	// URL is the address of a service that bench does not start. Such a target has no Source, Process or Container.
	URL string
	// CA holds the certificates, in PEM, to trust for that URL in place of the system's. Insecure trusts any.
	CA       string
	Insecure bool
	// Source is fetched and built for the process block.
	Source Source
	// Process is the process block and Container the container block. A Direct
	// target and one with a URL have neither, and any other at least one.
	Process   Program
	Container Program
	// Application is the application block, which says how a service takes a suite.
	Application Program
}

// OriginPool is the set of servers behind a proxy.
type OriginPool struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
	// Bodies gives the length of the reply for each path. One that ends in * stands for all that begin like it.
	Bodies map[string]int64 `json:"bodies"`
	// Delay is how long an embedded origin waits before it answers. With a DelayP99 it is the median of a log-normal distribution.
	Delay    time.Duration `json:"delay_ns,omitzero"`
	DelayP99 time.Duration `json:"delay_p99_ns,omitzero"`
	// Process serves one origin; empty selects the embedded origin.
	Process Program `json:"process,omitzero"`
}

// Program is a process, container or application block, kept unevaluated
// because ports and folders are known only at run time.
type Program struct {
	// Source is the block's HCL text.
	Source string `json:"source,omitzero"`
	// Templates holds the text of each template that Source names.
	Templates map[string]string `json:"templates,omitzero"`
	// Vars is the target's vars, as a JSON object, which in a variant also holds each. It is empty if there are none.
	Vars string `json:"vars,omitzero"`
}

// Role is the job that a host does.
type Role string

// The roles of a fleet.
const (
	GeneratorRole Role = "generator"
	TargetRole    Role = "target"
	OriginRole    Role = "origin"
)

// Runtime is how a target is run.
type Runtime string

// The runtimes.
const (
	ProcessRuntime   Runtime = "process"
	ContainerRuntime Runtime = "container"
)

// Fleet is the machines of a run. One without hosts is this machine.
type Fleet struct {
	Name  string `json:"name"`
	Hosts []Host `json:"hosts,omitzero"`
	// Bastion, if it has an address, is the way to every host that is not Direct.
	Bastion Login `json:"bastion,omitzero"`
	// Sizes is what each role's machines should be. A cloud module makes them so, and preflight checks it.
	Sizes map[Role]MachineSize `json:"sizes,omitzero"`
	// Runtime is used for a target that has both; empty prefers the process.
	Runtime Runtime `json:"runtime,omitzero"`
	// NoPull uses only the images that a host already has.
	NoPull bool `json:"no_pull,omitzero"`
	// Tune raises the kernel's network limits for each turn, and restores them after it.
	Tune bool `json:"tune,omitzero"`
	// BootTimeout is how long a host may take to answer; 0 is DefaultBootTimeout.
	BootTimeout time.Duration `json:"boot_timeout_ns,omitzero"`
}

// DefaultBootTimeout is how long a host may take to answer, unless its fleet says otherwise.
const DefaultBootTimeout = 2 * time.Minute

// MachineSize describes the machines of one role.
type MachineSize struct {
	Count  int   `json:"count"`
	Cores  int   `json:"cores"`
	Memory int64 `json:"memory_bytes"`
}

// Host is one machine of a fleet.
type Host struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
	Login
	// LoadAddress is the IP address for load traffic; empty is the one that SSH arrives at.
	LoadAddress string `json:"load_address,omitzero"`
	// Direct goes around the fleet's bastion.
	Direct bool `json:"direct,omitzero"`
}

// Login is how a machine is reached over SSH. It holds no secret.
type Login struct {
	// Address is a host or an alias of ssh's configuration, with an optional port. That configuration fills in what is not set here.
	Address string `json:"address"`
	// User, if empty, is the one that ssh would take.
	User           string `json:"user,omitzero"`
	PrivateKeyFile string `json:"private_key_file,omitzero"`
	// HostKey pins the machine's key. Without it, the key must be in
	// KnownHostsFile, or in the files that ssh would read if that is empty too.
	HostKey        string `json:"host_key,omitzero"`
	KnownHostsFile string `json:"known_hosts_file,omitzero"`
}
