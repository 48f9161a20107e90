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

// errExhausted ends work early. A verdict replaces it with the refusal.
var errExhausted = errors.New("the budget is exhausted")

// A budget counts the steps that reading or rendering one block takes. It counts and
// does not time, so that a spec is accepted or refused alike on every machine.
type budget struct {
	spent int64
	// depth counts the expressions that are being evaluated, one inside another.
	depth int
	// cancel, once it is closed, ends the budget early. It may be nil.
	cancel <-chan struct{}
	// culprit is what a refusal points at. The step that happens to be the last says little.
	culprit culprit
}

// A culprit is a piece of a spec, and the steps that it took.
type culprit struct {
	what  string
	where hcl.Range
	steps int64
}

// spend charges for work that is about to be done, and reports whether it may be.
func (b *budget) spend(steps int64) bool {
	select {
	case <-b.cancel:
		b.spent = max(b.spent, maxEvaluationSteps+1)
	default:
		b.spent += steps
	}
	return !b.exhausted()
}

func (b *budget) exhausted() bool { return b.spent > maxEvaluationSteps }

// outspends reports whether work that began at a reading of spent is the new
// culprit. An expression ends after its parts, so it must cost well over any one of them.
func (b *budget) outspends(since int64) bool { return b.spent-since > 2*b.culprit.steps }

// spendOn is spend for work that is no part of an expression.
func (b *budget) spendOn(what string, where hcl.Range, steps int64) bool {
	if b.exhausted() {
		return false
	}
	if steps > b.culprit.steps {
		b.culprit = culprit{what, where, steps}
	}
	return b.spend(steps)
}

// refusal says why the budget is exhausted, and what to do.
func (b *budget) refusal() *hcl.Diagnostic { return b.culprit.refusal(maxEvaluationSteps, "one block") }

func (c culprit) refusal(limit int64, scope string) *hcl.Diagnostic {
	return errorAt(c.where, "Evaluation takes more than the limit of %s steps for %s, and %s takes the most. "+
		"Loop over fewer items, use smaller texts and numbers, or make the data beforehand and keep it in a file",
		humanize.Comma(limit), scope, c.what)
}

// verdict returns the problems of some work. If the budget cut it short, they are only echoes of that.
func (b *budget) verdict(diags hcl.Diagnostics) hcl.Diagnostics {
	if b.exhausted() {
		return hcl.Diagnostics{b.refusal()}
	}
	return diags
}

// A ledger gives each file and block of a load its budget, and limits their sum.
type ledger struct {
	cancel  <-chan struct{}
	spent   int64
	culprit culprit
	// closed is set by a refusal. Nothing is read after it, so that it comes quickly.
	closed bool
}

func (l *ledger) newBudget() *budget { return &budget{cancel: l.cancel} }

// settle books the work that was done on a file, and returns its problems.
func (l *ledger) settle(f file, b *budget, diags hcl.Diagnostics) hcl.Diagnostics {
	// Built-in specs are free, so that a new one leaves the user's limit as it was.
	if f.builtin == nil {
		l.spent += b.spent
		if b.culprit.steps > l.culprit.steps {
			l.culprit = b.culprit
		}
	}
	l.closed = b.exhausted() || l.spent > maxLoadSteps
	if l.closed && !b.exhausted() {
		return append(diags, l.culprit.refusal(maxLoadSteps, "all blocks together"))
	}
	return b.verdict(diags)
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
