package programs

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/eval"
)

// Reload is what makes a program load its files again, once they are rewritten. With neither field, it watches them by itself.
type Reload struct {
	// Signal, such as "SIGHUP", goes to the process that was started.
	Signal  string
	Command []string
}

var reloadSchema = specfile.Schema{Optional: []string{"signal", "command"}}

// reloadSignals are those that programs catch.
var reloadSignals = []string{"SIGHUP", "SIGUSR1", "SIGUSR2", "SIGWINCH", "SIGALRM", "SIGINT", "SIGQUIT", "SIGTERM"}

func (p *parser) reload(b *hcl.Block) specfile.Body {
	body := p.open(b, reloadSchema)
	if body.Has("signal") && body.Has("command") {
		p.Errorf(b.DefRange, "A reload can have a signal or a command, not both")
	}
	return body
}

func (p process) renderReload(e *evaluation) *Reload {
	if !p.Has("reload") {
		return nil
	}
	return &Reload{
		Signal:  evaluate(e, "reload.signal", p.reload.Expr("signal"), eval.OrNull(asSignal)),
		Command: evaluate(e, "reload.command", p.reload.Expr("command"), eval.OrNull(AsCommand)),
	}
}

// asSignal also takes a name as kill does, such as "hup".
func asSignal(value cty.Value) (string, error) {
	given, err := eval.AsString(value)
	if err != nil {
		return "", errors.New(`must be the name of a signal, such as "SIGHUP"`)
	}
	name := "SIG" + strings.TrimPrefix(strings.ToUpper(given), "SIG")
	if !slices.Contains(reloadSignals, name) {
		return "", fmt.Errorf("must be one of %s, not %q", strings.Join(reloadSignals, ", "), given)
	}
	return name, nil
}

// Reloads reports whether a process block has a reload block.
func (p Program) Reloads() bool {
	parsed, _, _ := processBlock.read(p)
	return parsed.Has("reload")
}

// StackReloads is Reloads for a container block.
func (p Program) StackReloads() bool {
	parsed, _, _ := containerBlock.read(p)
	return parsed.launch.Has("reload")
}
