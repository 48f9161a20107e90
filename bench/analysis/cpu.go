package analysis

// CPUProfile says where a target's CPU time goes just under its knee. It is sampled from an instance
// of its own, so no other figure pays for it. All times are microseconds for each request.
type CPUProfile struct {
	Target  string `json:"target"`
	Profile string `json:"profile"`
	Limits  string `json:"limits"`
	CPUUse
	// Functions lists those that use the most time themselves, the most costly first.
	Functions []FunctionCost `json:"functions"`
	Flame     []Frame        `json:"flame"`
	// Reasons says why there are no figures, or what they lack and how to get it.
	Reasons []Reason `json:"reasons"`
}

// CPUUse is what was sampled of one target.
type CPUUse struct {
	// Files names the pprof files, with slashes, from the run's folder.
	Files []string `json:"files"`
	// RPS is the rate of good replies while it was sampled.
	RPS     float64 `json:"rps"`
	Samples int64   `json:"samples"`
	// Total is nil where nothing was sampled. It is the sum of Program, Libraries and Kernel.
	Total     *float64 `json:"total_us"`
	Program   *float64 `json:"program_us"`
	Libraries *float64 `json:"libraries_us"`
	// Kernel is nil where the host does not let it be sampled.
	Kernel *float64 `json:"kernel_us"`
	// ByLibrary divides Libraries among the shared libraries, the most costly first.
	ByLibrary []LibraryCost `json:"by_library"`
}

// LibraryCost is the time in a shared library's own code.
type LibraryCost struct {
	Name string  `json:"name"`
	Self float64 `json:"self_us"`
}

// Layer is where code comes from.
type Layer string

// The layers. What is linked statically belongs to the program.
const (
	InProgram Layer = "program"
	InLibrary Layer = "library"
	InKernel  Layer = "kernel"
)

// Function names code. Where a file has no symbols, all of its code has one name, such as "[libssl.so.3]".
type Function struct {
	Name  string `json:"name"`
	Layer Layer  `json:"layer"`
}

// FunctionCost is the time in a function's own code, and in that and all that it calls.
type FunctionCost struct {
	Function
	Self  float64 `json:"self_us"`
	Total float64 `json:"total_us"`
}

// Frame is one box of a flame graph. A list of them is a tree in preorder, with callees by name:
// a frame's caller is the last before it with a lower depth. The narrowest frames are left out, so callees need not fill their caller.
type Frame struct {
	Function
	// Depth is 0 for an outermost frame.
	Depth int `json:"depth"`
	// Total includes the callees.
	Total float64 `json:"total_us"`
	// Base is the same for the base of a CPUDiff. Either may be 0 there.
	Base float64 `json:"base_us,omitzero"`
}

// CPUDiff sets the CPU profiles of a pair's sides against each other. All times are microseconds for each request.
type CPUDiff struct {
	Base   CPUUse `json:"base"`
	Target CPUUse `json:"target"`
	// Moved lists the functions whose cost changed by more than noise, the largest change first. No time is counted in two of them.
	Moved []Move  `json:"moved"`
	Flame []Frame `json:"flame"`
	// Reasons is as in a CPUProfile.
	Reasons []Reason `json:"reasons"`
}

// Move is a change in what a function costs.
type Move struct {
	Function
	// Base and Target include what the function calls, unless SelfOnly is set.
	Base     float64 `json:"base_us"`
	Target   float64 `json:"target_us"`
	SelfOnly bool    `json:"self_only,omitzero"`
	// Caller is the function from which most of the change was called, and Callee one that it calls, in which most of it lies. Either may be empty.
	Caller string `json:"caller,omitzero"`
	Callee string `json:"callee,omitzero"`
}

// Change is positive where the target spends more.
func (m Move) Change() float64 { return m.Target - m.Base }
