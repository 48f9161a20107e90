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
