package result

// Rig is the machines that a turn ran on. It holds no address.
type Rig struct {
	// Shared is set when the generator ran on the target's machine.
	Shared bool   `json:"shared"`
	Hosts  []Host `json:"hosts,omitempty"`
}

// Host is one role's machine, and the cores that the role had on it.
type Host struct {
	// Role is "generator", "target" or "origin".
	Role    string  `json:"role"`
	Machine Machine `json:"machine"`
	CPUs    []int   `json:"cpus,omitempty"`
	// Runtimes names the versions of Go and, where containers ran, of Docker and Compose.
	Runtimes string `json:"runtimes,omitzero"`
	// PhysicalCores counts the cores behind CPUs, which are fewer if two are threads of one.
	PhysicalCores int `json:"physical_cores,omitzero"`
	// Siblings is the other hardware threads of the physical cores behind CPUs.
	Siblings []int `json:"siblings,omitempty"`
}

// Machine describes hardware and kernel.
type Machine struct {
	CPUModel string `json:"cpu_model,omitzero"`
	Cores    int    `json:"cores"`
	Memory   int64  `json:"memory_bytes,omitzero"`
	OS       string `json:"os"`
	Arch     string `json:"arch"`
	Kernel   string `json:"kernel,omitzero"`
}

// Image is a container image that a target ran from.
type Image struct {
	// Service is the image's part in the target: a side service's name, or empty for the target itself.
	Service   string `json:"service,omitzero"`
	Reference string `json:"reference"`
	// Digest is the registry's digest, or the image's ID if it was built or imported.
	Digest string `json:"digest"`
	Size   int64  `json:"size_bytes"`
}

// Source is what a target's program was made from: a commit, a release, or neither if the spec held its files.
type Source struct {
	// URL has neither credentials nor a query.
	URL string `json:"url,omitzero"`
	// Commit is what Ref meant when the run began.
	Ref    string `json:"ref,omitzero"`
	Commit string `json:"commit,omitzero"`
	// Dirty says that the program was made from a working tree that differed from Commit.
	Dirty bool `json:"dirty,omitzero"`
	// SHA256 is a release's checksum.
	SHA256 string `json:"sha256,omitzero"`
}
