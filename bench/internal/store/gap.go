package store

// A Gap says what a CPU profile lacks, and how to get it.
type Gap struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// The codes of gaps.
const (
	NoKernel    = "no_kernel"    // time in the kernel was not sampled at all
	NoSymbols   = "no_symbols"   // time was sampled, but its functions have no names
	NoCallers   = "no_callers"   // many stacks lack their callers
	LostSamples = "lost_samples" // the kernel dropped samples
	Denied      = "denied"       // the host does not allow sampling
)

// KernelFile is the name of the kernel's mapping in a CPU profile.
const KernelFile = "[kernel]"
