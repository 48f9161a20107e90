package store

import (
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Sample is one reading of a role's counters, stamped as it was read.
type Sample struct {
	Role spec.Role `json:"role"`
	// Host counts from 0 among the role's hosts.
	Host int `json:"host,omitzero"`
	// Time is on the controller's clock.
	Time time.Time `json:"time"`
	Usage
	// Queued is how long a target's living threads have waited for a core. It is read only in paired rounds.
	Queued time.Duration `json:"queued_ns,omitzero"`
	// Sides holds the usage of a target's side services, by name. Usage leaves them out.
	Sides map[string]Usage `json:"sides,omitempty"`
	Cores CoreTimes        `json:"cores"`
	// Siblings is the times of the host's Siblings.
	Siblings CoreTimes `json:"siblings,omitzero"`
	Links    []Link    `json:"links,omitempty"`
}

// Usage is what a whole process tree has used.
type Usage struct {
	// CPU is user and system time since the start.
	CPU time.Duration `json:"cpu_ns"`
	// Memory is anonymous and shared memory now, without the page cache.
	Memory int64 `json:"memory_bytes"`
	// Periods counts the quota periods in which the tree ran, and
	// ThrottledPeriods those in which it used up its quota.
	Periods          int64 `json:"periods,omitzero"`
	ThrottledPeriods int64 `json:"throttled_periods,omitzero"`
}

// CoreTimes is how a role's cores have spent their time since boot, added up over the cores.
type CoreTimes struct {
	Busy  time.Duration `json:"busy_ns"`
	Idle  time.Duration `json:"idle_ns"`
	Steal time.Duration `json:"steal_ns"`
	// Interrupts is the part of Busy that went to hard and soft interrupts.
	Interrupts time.Duration `json:"interrupts_ns,omitzero"`
}

// Link is the counters of one network interface other than loopback.
type Link struct {
	Name     string `json:"name"`
	Received int64  `json:"rx_bytes"`
	Sent     int64  `json:"tx_bytes"`
	// Packets counts those of both directions.
	Packets int64 `json:"packets,omitzero"`
	// Exceeded holds the driver's *_allowance_exceeded counters, under their own names. Only EC2's has them.
	Exceeded map[string]int64 `json:"allowance_exceeded,omitempty"`
	// Dropped counts packets lost in either direction.
	Dropped int64 `json:"dropped,omitzero"`
	// Speed is in bits per second; 0 where the driver does not say.
	Speed int64 `json:"speed_bps,omitzero"`
}

// Evidence is what was read back for the fairness checks. What could not be read is absent.
type Evidence struct {
	// Origins holds what each embedded origin saw of the generator's requests.
	Origins []OriginCounts `json:"origins,omitempty"`
	// Sockets and Confinement are each read before the load and after it.
	Sockets     []Sockets     `json:"sockets,omitempty"`
	Confinement []Confinement `json:"confinement,omitempty"`
	// LogLines is how many lines the access log gained under load.
	LogLines *int64 `json:"log_lines,omitempty"`
	// WorkdirInMemory is set if the target's files lay in RAM, and so counted as its memory.
	WorkdirInMemory bool `json:"workdir_in_memory,omitzero"`
}

// OriginCounts is what one origin served.
type OriginCounts struct {
	Requests int64 `json:"requests"`
	// Connections counts those that carried a request.
	Connections int64 `json:"connections"`
	// Repeats counts the requests whose nonce an origin had already seen.
	Repeats int64 `json:"repeats,omitzero"`
	// HTTP10 counts the requests that came as HTTP/1.0.
	HTTP10 int64 `json:"http10,omitzero"`
	// OtherProtocol counts those that came in another protocol than the profile asks for upstream.
	OtherProtocol int64 `json:"other_protocol,omitzero"`
}

// Sockets says who listens on the target's port.
type Sockets struct {
	// Own counts the listening sockets that the started process tree holds, and Foreign the others.
	Own     int `json:"own"`
	Foreign int `json:"foreign"`
	// Dropped counts the datagrams for which UDP sockets have had no room so far.
	Dropped int64 `json:"dropped,omitzero"`
}

// Confinement is the limits in force on a process tree, as the kernel reports them.
type Confinement struct {
	// Cgroup is "v1" or "v2". It is empty where none could be made, and then Unenforced says why.
	Cgroup     string `json:"cgroup,omitzero"`
	Unenforced string `json:"unenforced,omitzero"`
	// Quota is CPU time per Period. Quota and Memory are 0 where unlimited.
	Quota  time.Duration `json:"quota_ns,omitzero"`
	Period time.Duration `json:"period_ns,omitzero"`
	Memory int64         `json:"memory_bytes,omitzero"`
	// CPUs is every core on which some thread of the tree may run.
	CPUs []int `json:"cpus"`
	// Escaped counts the processes of the tree that are outside its cgroup.
	Escaped  int   `json:"escaped,omitzero"`
	OOMKills int64 `json:"oom_kills,omitzero"`
}
