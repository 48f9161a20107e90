package spec

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/eval"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
)

var (
	templateSchema = specfile.Schema{
		Optional: []string{"description", "kind", "requires", "protocols", "unsupported_output", "no_failover", "url", "ca_file", "insecure", "extends", "vars"},
		Single:   []string{"source", "process", "container", "application"},
		Repeated: []string{"validation"},
	}
	targetSchema = specfile.Schema{Optional: slices.Concat(templateSchema.Optional, []string{"for_each"}), Single: templateSchema.Single, Repeated: templateSchema.Repeated}
)

func decodeTarget(b specfile.Block) Target {
	earlier := len(b.Diags)
	layers, whole := b.Layers("template", "target")
	vars, sound := layers.Vars()
	if !whole || !sound || !layers.Validate() {
		// Any other complaint would only follow from that.
		return Target{Name: b.Name}
	}
	kind := Proxy
	if layers.Nearest("url").Has("url") {
		kind = Service
	}
	t := Target{
		Name:        b.Name,
		VariantOf:   b.VariantOf,
		Description: specfile.Get(layers.Nearest("description"), "description", "", eval.AsString),
		Kind:        Kind(specfile.Get(layers.Nearest("kind"), "kind", string(kind), eval.AsString)),
		Requires:    specfile.Get(layers.Nearest("requires"), "requires", nil, eval.AsStrings),
		Source:      decodeSource(layers.Nearest("source")),

		Protocols:         specfile.Get(layers.Nearest("protocols"), "protocols", nil, eval.AsStrings),
		UnsupportedOutput: specfile.Get(layers.Nearest("unsupported_output"), "unsupported_output", "", eval.AsString),
		NoFailover:        specfile.Get(layers.Nearest("no_failover"), "no_failover", false, eval.AsBool),
	}
	decodeURL(layers, &t)
	if b.Muted("kind", "url") {
		b.Mute("process", "container", "application")
	}
	with := programs.Available{Origins: t.Kind != Service, Source: layers.Nearest("source").Has("source")}
	set := programs.Decode(layers, vars, with)
	t.Process, t.Container, t.Application = Program(set.Process), Program(set.Container), Program(set.Application)
	b.Report(t.problems())
	if len(b.Diags) == earlier {
		layers.CheckUse(set.Texts()...)
	}
	return t
}

// decodeTemplate checks what is wrong with a template whoever extends it. Its
// blocks are read with each target that does, since they depend on its vars.
func decodeTemplate(b specfile.Block) struct{} {
	b.Report(problem.OfName(b.Name))
	layers, _ := b.Layers("template", "target")
	layers.Vars()
	return struct{}{}
}

// Validate reports every rule that the target breaks, and renders its programs
// with sample values to find mistakes in their commands and templates.
func (t Target) Validate() error {
	if err := t.problems().Err("target", t.Name); err != nil || t.Kind == Direct {
		return err
	}
	if err := t.programs().Validate(programs.Available{Origins: t.Kind == Proxy, Source: !t.Source.IsZero()}); err != nil {
		return fmt.Errorf("target %q: %w", t.Name, err)
	}
	return nil
}

func (t Target) programs() programs.Set {
	return programs.Set{Process: programs.Program(t.Process), Container: programs.Program(t.Container), Application: programs.Program(t.Application)}
}

func (t Target) problems() problem.List {
	ps := problem.OfName(t.Name)
	if t.URL != "" && t.Kind == "" {
		t.Kind = Service // the only kind that it can be
	}
	problem.OneOf(&ps, "kind", t.Kind, Proxy, Service, Direct)
	for _, program := range t.Requires {
		if strings.TrimSpace(program) == "" || strings.ContainsFunc(program, problem.IsControl) {
			ps.Addf("requires", "must name programs, not %q", program)
		}
	}
	for _, name := range t.Protocols {
		problem.OneOf(&ps, "protocols", name, catalog.Names()...)
	}
	if _, err := regexp.Compile(t.UnsupportedOutput); err != nil {
		ps.Addf("unsupported_output", "must be a regular expression: %v", err)
	}
	switch hasProcess, hasContainer := t.Process.Source != "", t.Container.Source != ""; {
	case t.URL != "":
	case t.Kind == Direct && hasProcess:
		ps.Addf("process", "is not allowed in a direct target, which starts nothing")
	case t.Kind == Direct && hasContainer:
		ps.Addf("container", "is not allowed in a direct target, which starts nothing")
	case (t.Kind == Proxy || t.Kind == Service) && !hasProcess && !hasContainer:
		ps.Addf("process", "is missing. Add a process block with the command that starts the %s, or a container block, or the url of one that is running", t.Kind)
		ps.WithoutFilef(`is missing. Set process.source to HCL text such as process { command = ["myserver", listen.address] }, or set container.source`)
	case !hasProcess && !t.Source.IsZero():
		ps.Addf("source", "is only for a target that runs as a process. Add a process block, or remove source")
		ps.WithoutFilef("is only for a target that runs as a process. Set process.source, or leave source unset")
	}
	if (t.Kind == Proxy || t.Kind == Direct) && t.Application.Source != "" {
		ps.Addf("application", `is only for a target that answers by itself. Set kind = "service"`)
	}
	return slices.Concat(ps, t.Source.problems(), t.urlProblems())
}
