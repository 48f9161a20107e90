package spec

import (
	"fmt"

	"github.com/zclconf/go-cty/cty"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/eval"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
)

// ParseSize reads a count of bytes. "4GiB" counts in powers of 1024 and "512MB"
// in powers of 1000. A lone letter, as in "512m", counts in powers of 1024, as
// in Docker and nginx. A number without a unit is bytes.
func ParseSize(s string) (int64, error) { return eval.ParseSize(s) }

func asSize(value cty.Value) (int64, error) {
	text, err := eval.Primitive[string](value, cty.String, `a size, such as "4GiB"`)
	if err != nil {
		return 0, err
	}
	n, err := ParseSize(text)
	if err != nil {
		return 0, fmt.Errorf("is wrong: %w", err)
	}
	return n, nil
}

// minMemory catches a size that lost its unit.
const minMemory = 1 << 20

func checkMemory(ps *problem.List, field string, size int64, example string) {
	if size < minMemory {
		ps.Addf(field, "must be at least %s, not %d bytes. Give it a unit, as in %q", problem.BinarySize(minMemory), size, example)
		ps.WithoutFilef("must be at least %s, not %d bytes. A plain number counts bytes: 512 MiB is 512 << 20 in Go", problem.BinarySize(minMemory), size)
	}
}
