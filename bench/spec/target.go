package spec

import (
	"errors"
	"fmt"
	"strings"
)

// targetSchema is a template's too.
var targetSchema = schema{
	optional: []string{"description", "kind", "requires", "extends", "vars"},
	single:   []string{"source", "process", "container", "application"},
}

func decodeTarget(b block, name string) Target {
	layers, whole := lineageOf(b, name)
	vars, sound := layers.vars()
	if !whole || !sound {
		// Any other complaint would be an echo.
		return Target{Name: name}
	}
	t := Target{
		Name:        name,
		Description: attribute(layers.giver("description"), "description", "", asString),
		Kind:        Kind(attribute(layers.giver("kind"), "kind", string(Proxy), asString)),
		Requires:    attribute(layers.giver("requires"), "requires", nil, asStrings),
		Source:      decodeSource(layers.giver("source")),
	}
	if b.muted["kind"] {
		b.muted["process"], b.muted["container"], b.muted["application"] = true, true, true
	}
	with := surroundings{origins: t.Kind != Service, source: layers.giver("source").first("source") != nil, vars: vars}
	with.mock = outlineApplication(layers.giver("application"))
	t.Application = applicationForm.decode(layers.giver("application"), with)
	t.Process = processForm.decode(layers.giver("process"), with)
	with.source = false
	t.Container = containerForm.decode(layers.giver("container"), with)
	b.report(t.problems())
	return t
}

// Validate reports every rule that the target breaks, and renders its programs
// with sample values to find mistakes in their commands and templates.
func (t Target) Validate() error {
	ps := t.problems()
	if err := ps.err("target", t.Name); err != nil || t.Kind == Direct {
		return err
	}
	var errs []error
	with := surroundings{origins: t.Kind == Proxy, source: !t.Source.IsZero()}
	if t.Application.Source != "" {
		parsed, _, diags := applicationForm.read(t.Application, &budget{})
		with.mock = parsed.mock != nil || diags.HasErrors()
		errs = append(errs, applicationForm.validate(t.Application, with))
	}
	if t.Process.Source != "" {
		errs = append(errs, processForm.validate(t.Process, with))
	}
	if with.source = false; t.Container.Source != "" {
		errs = append(errs, containerForm.validate(t.Container, with))
	}
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("target %q: %w", t.Name, err)
	}
	return nil
}

func (t Target) problems() problems {
	var ps problems
	ps.name(t.Name)
	oneOf(&ps, "kind", t.Kind, Proxy, Service, Direct)
	for _, program := range t.Requires {
		if strings.TrimSpace(program) == "" || strings.ContainsFunc(program, isControl) {
			ps.addf("requires", "must name programs, not %q", program)
		}
	}
	switch hasProcess, hasContainer := t.Process.Source != "", t.Container.Source != ""; {
	case t.Kind == Direct && hasProcess:
		ps.addf("process", "is not allowed in a direct target, which starts nothing")
	case t.Kind == Direct && hasContainer:
		ps.addf("container", "is not allowed in a direct target, which starts nothing")
	case (t.Kind == Proxy || t.Kind == Service) && !hasProcess && !hasContainer:
		ps.addf("process", "is missing. Add a process block with the command that starts the %s, or a container block", t.Kind)
	case !hasProcess && !t.Source.IsZero():
		ps.addf("source", "is only for a process block, and there is none")
	}
	if (t.Kind == Proxy || t.Kind == Direct) && t.Application.Source != "" {
		ps.addf("application", `is only for a target that answers by itself. Set kind = "service"`)
	}
	return append(ps, t.Source.problems()...)
}
