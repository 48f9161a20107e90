package bench

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/source"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/gitrepo"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

var mentionsSource = regexp.MustCompile(`\bsource\s*[.\[]`)

// checkRefsMatter refuses a target that would run the same program at every ref, and so never be found slower.
func checkRefsMatter(target spec.Target, fleet spec.Fleet) error {
	const ownRepository = `to build it from the repository that its spec is in, write source { git = "." }, with a build`
	process := append(slices.Collect(maps.Values(target.Process.Templates)), target.Process.Source)
	switch {
	case target.Container.Source != "" && (target.Process.Source == "" || fleet.Runtime == spec.ContainerRuntime):
		return fmt.Errorf("target %q runs as a container, which is not built from a git source: build an image at each ref, and compare two targets that name them", target.Name)
	case target.Source.Git == "" && len(target.Source.Files) > 0:
		return fmt.Errorf("target %q has no refs, since its source has only files: %s", target.Name, ownRepository)
	case target.Source.Git == "":
		return fmt.Errorf("target %q has no refs, since it has no git source: %s", target.Name, ownRepository)
	case !slices.ContainsFunc(process, mentionsSource.MatchString):
		return fmt.Errorf("target %q would run the same program at every ref: its command must start the program that was built, in ${source.dir}", target.Name)
	}
	return nil
}

// sidesAt returns a target at an old and a new ref, or just once if they are the same.
func sidesAt(ctx context.Context, target spec.Target, refs []string, fleet spec.Fleet) (sides []spec.Target, errs error) {
	find := atRef
	if len(fleet.Hosts) == 0 {
		find = atCheckedRef // there is no other machine that could read the repository
	}
	for _, ref := range slices.Compact(append(slices.Clone(refs), source.WorkingTree)[:2]) {
		side, err := find(ctx, target, ref)
		sides, errs = append(sides, side), errors.Join(errs, err)
	}
	return sides, errs
}

// atRef returns a target at another ref of its git source, under a name that says which. It refuses a ref that the repository
// lacks. A repository that this machine cannot read is left to the target's host, which may have credentials for it.
func atRef(ctx context.Context, target spec.Target, ref string) (spec.Target, error) {
	side, err := atCheckedRef(ctx, target, ref)
	if errors.Is(err, gitrepo.ErrUnreachable) && ref != source.WorkingTree {
		return side, nil
	}
	return side, err
}

func atCheckedRef(ctx context.Context, target spec.Target, ref string) (spec.Target, error) {
	side := target
	if err := checkRef(target, ref); err != nil {
		return side, err
	}
	side.Name, side.Source.Ref = nameAtRef(target.Name, ref), ref
	if err := gitrepo.Check(ctx, side.Source.Git, ref); err != nil {
		return side, gitrepo.RefError{Target: target.Name, Ref: ref, Err: err}
	}
	return side, nil
}

// checkRef refuses what a spec could not have as the target's ref.
func checkRef(target spec.Target, ref string) error {
	target.Source.Ref = ref
	if err := target.Validate(); err != nil {
		return gitrepo.RefError{Target: target.Name, Ref: ref, Err: errors.New(strings.TrimPrefix(err.Error(), fmt.Sprintf("target %q: ", target.Name)))}
	}
	return nil
}

// atCommit takes a whole ID.
func atCommit(target spec.Target, id string) spec.Target {
	target.Name, target.Source.Ref = nameAtRef(target.Name, analysis.Commit{ID: id}.Short()), id
	return target
}

// nameAtRef cuts down what is too long for a name or holds a comma, and tells it from others by its digest.
func nameAtRef(target, ref string) string {
	name := target + "@" + ref
	if ref == source.WorkingTree {
		name = target + " [working tree]"
	}
	if len(problem.OfName(name)) == 0 {
		return name
	}
	return fmt.Sprintf("%.90s-%.4x", strings.ReplaceAll(name, ",", "_"), sha256.Sum256([]byte(name)))
}
