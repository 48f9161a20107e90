package bench

import (
	"context"
	"fmt"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// atRef returns a target at another ref of its git source, under the name target@ref.
func atRef(_ context.Context, target spec.Target, ref string) (spec.Target, error) {
	if target.Source.Git == "" {
		return target, fmt.Errorf("target %q has no git source, and so no ref %q", target.Name, ref)
	}
	target.Name, target.Source.Ref = target.Name+"@"+ref, ref
	return target, target.Validate()
}
