// Package eval parses and evaluates HCL within a budget of steps, so that no spec can hang
// bench or use up its memory. It holds the functions that a spec can call, and converts values to
// Go's types. Of bench, it imports only problem.
package eval

import (
	"github.com/dustin/go-humanize"
	"github.com/hashicorp/hcl/v2"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
)

const (
	maxBlockSteps   = 150_000_000 // to read or render one block
	maxTotalSteps   = 600_000_000 // to read all of a user's blocks
	maxPatternSteps = 1_500_000   // to compile a setting's regular expression
)

// The prices of evaluation, in steps. A step is about the work of reading or
// building one byte of text, so the budget bounds memory as well as time.
const (
	BuildSteps     = 3    // building a byte of text, which is copied several times on its way
	nodeSteps      = 25   // evaluating any expression
	valueSteps     = 20   // visiting one value of a collection
	IterationSteps = 80   // one pass of a loop
	callSteps      = 100  // calling a function or an operator
	objectSteps    = 300  // building an object
	ErrorSteps     = 200  // making a diagnostic, or passing it on
	tokenSteps     = 100  // parsing a token
	ParsedSteps    = 8    // parsing a byte
	FileSteps      = 2000 // opening a file
	unicodeSteps   = 8    // normalising a byte that is not ASCII
)

// copiedPerStep is how many bytes a plain copy moves in one step.
const copiedPerStep = 32

// A Budget counts the steps that reading or rendering one block takes. It counts and
// does not time, so that a spec is accepted or refused alike on every machine.
type Budget struct {
	spent int64
	// depth counts the expressions that are being evaluated, one inside another.
	depth int
	// cancel, once it is closed, ends the budget early. It may be nil.
	cancel <-chan struct{}
	// costliest is what a refusal points at. The step that happens to be the last says little.
	costliest expense
}

// An expense is the steps that a piece of a spec took, and how it could take fewer.
type expense struct {
	what, advice string
	where        hcl.Range
	steps        int64
}

func (e expense) refusal(limit int64, scope string) *hcl.Diagnostic {
	return problem.At(e.where, "The spec is too much work to evaluate. It takes more than the limit of %s steps for %s, and %s takes the most. %s",
		humanize.Comma(limit), scope, e.what, e.advice)
}

// Spend charges for work that is about to be done, and reports whether it may be.
func (b *Budget) Spend(steps int64) bool {
	select {
	case <-b.cancel:
		b.spent = max(b.spent, maxBlockSteps+1)
	default:
		b.spent += steps
	}
	return !b.Exhausted()
}

// spendOn is Spend for work that is no part of an expression.
func (b *Budget) spendOn(e expense) bool {
	if b.Exhausted() {
		return false
	}
	if e.steps > b.costliest.steps {
		b.costliest = e
	}
	return b.Spend(e.steps)
}

// SpendOnReading is Spend for something that is read anew for every block that uses it.
func (b *Budget) SpendOnReading(what string, where hcl.Range, steps int64) bool {
	return b.spendOn(expense{"reading " + what, "Make it smaller, or use it fewer times", where, steps})
}

// Exhausted reports whether the budget is spent or cancelled.
func (b *Budget) Exhausted() bool { return b.spent > maxBlockSteps }

func (b *Budget) refusal() *hcl.Diagnostic { return b.costliest.refusal(maxBlockSteps, "one block") }

// OrRefusal returns the problems of some work. If the budget cut it short, they
// only follow from that, so it returns the refusal in their place.
func (b *Budget) OrRefusal(diags hcl.Diagnostics) hcl.Diagnostics {
	if b.Exhausted() {
		return hcl.Diagnostics{b.refusal()}
	}
	return diags
}

// A Total gives each file and block of a load its Budget, and limits their sum.
type Total struct {
	// Cancel, once it is closed, ends every budget early. It may be nil.
	Cancel <-chan struct{}
	Spent  int64
	// Refused ends the load, so that the refusal comes quickly.
	Refused   bool
	costliest expense
}

// Charge does some work under a new Budget, and returns its problems. The work on built-in
// specs is free: it stays out of the sum, so that a new one leaves the user's limit as it was.
func (t *Total) Charge(free bool, work func(*Budget) hcl.Diagnostics) hcl.Diagnostics {
	b := &Budget{cancel: t.Cancel}
	diags := work(b)
	if !free {
		t.Spent += b.spent
		if b.costliest.steps > t.costliest.steps {
			t.costliest = b.costliest
		}
	}
	t.Refused = b.Exhausted() || t.Spent > maxTotalSteps
	if t.Refused && !b.Exhausted() {
		return append(diags, t.costliest.refusal(maxTotalSteps, "all blocks together"))
	}
	return b.OrRefusal(diags)
}

// times multiplies counts that are not negative. It stops far above the budget, and far below an overflow.
func times[A, B int | int64](a A, b B) int64 {
	const most = 1 << 40
	if a != 0 && int64(b) > most/int64(a) {
		return most
	}
	return int64(a) * int64(b)
}

func squared[N int | int64](n N) int64 { return times(n, n) }
