package spec

import (
	"errors"

	"github.com/dustin/go-humanize"
	"github.com/hashicorp/hcl/v2"
)

// The prices of evaluation, in steps. A step is about the work of reading or
// building one byte of text, so the budget bounds memory as well as time.
const (
	nodeSteps      = 25   // evaluating any expression
	valueSteps     = 20   // visiting one value of a collection
	iterationSteps = 80   // one pass of a loop
	callSteps      = 100  // calling a function or an operator
	objectSteps    = 300  // building an object
	errorSteps     = 200  // making a diagnostic, or passing it on
	tokenSteps     = 100  // parsing a token
	parsedSteps    = 8    // parsing a byte
	fileSteps      = 2000 // opening a file
	unicodeSteps   = 8    // normalising a byte that is not ASCII
)

// copiedPerStep is how many bytes a plain copy moves in one step.
const copiedPerStep = 32

// errExhausted ends work early. orRefusal replaces it with the refusal.
var errExhausted = errors.New("the budget is exhausted")

// A budget counts the steps that reading or rendering one block takes. It counts and
// does not time, so that a spec is accepted or refused alike on every machine.
type budget struct {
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

// readExpense is for something that is read anew for every block that uses it.
func readExpense(what string, where hcl.Range, steps int64) expense {
	return expense{"reading " + what, "Make it smaller, or use it fewer times", where, steps}
}

func (e expense) refusal(limit int64, scope string) *hcl.Diagnostic {
	return errorAt(e.where, "Evaluation takes more than the limit of %s steps for %s, and %s takes the most. %s",
		humanize.Comma(limit), scope, e.what, e.advice)
}

// spend charges for work that is about to be done, and reports whether it may be.
func (b *budget) spend(steps int64) bool {
	select {
	case <-b.cancel:
		b.spent = max(b.spent, maxBlockSteps+1)
	default:
		b.spent += steps
	}
	return !b.exhausted()
}

// spendOn is spend for work that is no part of an expression.
func (b *budget) spendOn(e expense) bool {
	if b.exhausted() {
		return false
	}
	if e.steps > b.costliest.steps {
		b.costliest = e
	}
	return b.spend(e.steps)
}

func (b *budget) exhausted() bool { return b.spent > maxBlockSteps }

func (b *budget) refusal() *hcl.Diagnostic { return b.costliest.refusal(maxBlockSteps, "one block") }

// orRefusal returns the problems of some work. If the budget cut it short, they
// only follow from that, so it returns the refusal in their place.
func (b *budget) orRefusal(diags hcl.Diagnostics) hcl.Diagnostics {
	if b.exhausted() {
		return hcl.Diagnostics{b.refusal()}
	}
	return diags
}

// A totalBudget gives each file and block of a load its budget, and limits their sum.
type totalBudget struct {
	cancel    <-chan struct{}
	spent     int64
	costliest expense
	// refused ends the load, so that the refusal comes quickly.
	refused bool
}

func (t *totalBudget) newBudget() *budget { return &budget{cancel: t.cancel} }

// add counts the work that was done on a file, and returns its problems.
func (t *totalBudget) add(f file, b *budget, diags hcl.Diagnostics) hcl.Diagnostics {
	// Built-in specs are free, so that a new one leaves the user's limit as it was.
	if f.builtin == nil {
		t.spent += b.spent
		if b.costliest.steps > t.costliest.steps {
			t.costliest = b.costliest
		}
	}
	t.refused = b.exhausted() || t.spent > maxTotalSteps
	if t.refused && !b.exhausted() {
		return append(diags, t.costliest.refusal(maxTotalSteps, "all blocks together"))
	}
	return b.orRefusal(diags)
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
