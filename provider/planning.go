package provider

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/rampbench/terraform-provider-bench/bench"
)

// planning is what the provider has met during one plan. Terraform shows a resource only its own arguments, but
// plans it after those that it refers to. So a gate can be held against the runs that came before it. That is
// ground for a warning and never for an error, since its report may also come from elsewhere.
type planning struct {
	mu sync.Mutex
	// specs holds the values of bench_spec.
	specs []tftypes.Value
	runs  []plannedRun
	// existing holds a digest of the arguments of each run that has state, and whether its summary was given.
	existing map[[sha256.Size]byte]bool
	// titles counts the summaries that have each title.
	titles map[string]int
	// dropped holds the summaries that Terraform has dropped.
	dropped diag.Diagnostics
	// measured holds what actions have measured, and no run has taken yet.
	measured []measurement
	// applying is set once a change is applied. Terraform then plans each resource a second time.
	applying bool
}

// A plannedRun has no options unless it is a bench_run whose arguments are known and valid.
type plannedRun struct {
	options *bench.Options
	shared  bool
}

func newPlanning() *planning {
	return &planning{existing: map[[sha256.Size]byte]bool{}, titles: map[string]int{}}
}

func (p *planning) locked(work func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	work()
}

func (p *planning) beginApply() { p.locked(func() { p.applying = true }) }

func (p *planning) addSpec(value tftypes.Value) {
	p.locked(func() { p.specs = append(p.specs, value) })
}

func (p *planning) addRun(run plannedRun) { p.locked(func() { p.runs = append(p.runs, run) }) }

// knownRuns returns the runs so far, or none if any is unknown or the plan is over.
func (p *planning) knownRuns() (runs []plannedRun) {
	p.locked(func() {
		if !p.applying && !slices.ContainsFunc(p.runs, func(r plannedRun) bool { return r.options == nil }) {
			runs = slices.Clone(p.runs)
		}
	})
	return runs
}

// specTexts returns every text that bench_spec has given. Terraform does not tell a
// provider which values are sensitive, but these are not.
func (p *planning) specTexts() map[string]bool {
	texts := map[string]bool{}
	p.locked(func() {
		for _, value := range p.specs {
			_ = tftypes.Walk(value, func(_ *tftypes.AttributePath, part tftypes.Value) (bool, error) {
				if text, ok := textOf(part); ok {
					texts[text] = true
				}
				return true, nil
			}) // the callback never fails
		}
	})
	return texts
}

// summarise gives the summary of a run that will be measured, once. To replace a resource, Terraform plans it with
// its state and then without, and shows only the first plan's warnings. Under -replace that one sees no
// change, so the summary is left to the resource that comes next.
func (p *planning) summarise(config tftypes.Value, hasState, changed bool, summary func() diag.Diagnostic, diags *diag.Diagnostics) {
	key := sha256.Sum256([]byte(config.String()))
	var told, exists, applying bool
	p.locked(func() {
		told, exists = p.existing[key]
		applying = p.applying
		if hasState {
			p.existing[key] = changed
		} else {
			delete(p.existing, key)
		}
	})
	switch {
	case applying, hasState && !changed, !hasState && told:
	case !hasState && exists:
		warning := summary()
		p.locked(func() { p.dropped.Append(warning) })
	default:
		diags.Append(summary())
	}
}

// distinct numbers a title that is repeated, since Terraform shows only one of the warnings that share theirs.
func (p *planning) distinct(title string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.titles[title]++
	if n := p.titles[title]; n > 1 {
		return fmt.Sprintf("%s (run %d)", title, n)
	}
	return title
}

// takeDropped returns the summaries that no resource has given yet.
func (p *planning) takeDropped() (dropped diag.Diagnostics) {
	p.locked(func() { dropped, p.dropped = p.dropped, nil })
	return dropped
}

// textOf returns a string that is known and not null.
func textOf(value tftypes.Value) (text string, ok bool) {
	ok = value.Type().Is(tftypes.String) && value.IsKnown() && !value.IsNull() && value.As(&text) == nil
	return text, ok
}
