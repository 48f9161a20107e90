package spec

import (
	"io/fs"

	"github.com/rampbench/terraform-provider-bench/backend"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile"
)

// LoadQuickly is Load with only the origin pools built in. The other built-in specs take most of its time.
func LoadQuickly(paths ...string) (*Spec, error) {
	return decodeSpec(specfile.Read(nil, fileSchema, map[string]fs.FS{"backend": backend.FS}, paths))
}
