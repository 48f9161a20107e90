package programs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/eval"
)

// Launch is a program with every value filled in.
type Launch struct {
	Command []string
	Env     map[string]string
	// Files maps a slash-separated name, local to the workdir, to its text.
	Files map[string]string
	// Modes holds the permissions of those Files that set their own.
	Modes map[string]fs.FileMode
	// VersionCommand prints the version, on stdout or stderr. It may be empty.
	VersionCommand []string
	// VersionPattern is a regular expression whose one group is the version.
	VersionPattern string
	// Reload is nil for a program that cannot reload.
	Reload *Reload
}

var (
	processBlock = blockType[process]{"process", func(p *parser, b *hcl.Block) process { return p.process(p.open(b, processSchema)) }}

	processSchema = specfile.Schema{Required: []string{"command"}, Optional: []string{"env", "open_files"}, Single: []string{"version", "reload"}, Named: []string{"file", "folder"}}
	versionSchema = specfile.Schema{Required: []string{"command", "pattern"}}
)

// Render evaluates a process block.
func (p Program) Render(s Scope) (Launch, error) {
	return render(processBlock, p, s, func(parsed process, e *evaluation) Launch { return parsed.render(e, AsCommand) })
}

// A process is a parsed process block, or the settings that a container block shares with one.
type process struct {
	specfile.Body
	version, reload specfile.Body
	files           map[string]processFile
}

func (p *parser) process(body specfile.Body) process {
	parsed := process{Body: body, files: p.files(body)}
	for _, b := range body.Blocks("version") {
		parsed.version = p.open(b, versionSchema)
	}
	parsed.reload = p.reload(body.First("reload"))
	return parsed
}

func (p process) dryRun(e *evaluation) {
	p.render(e, AsCommand)
	p.openFiles(e)
}

func (p process) render(e *evaluation, command eval.Converter[[]string]) Launch {
	launch := Launch{
		Command:        evaluate(e, "command", p.Expr("command"), command),
		Env:            evaluate(e, "env", p.Expr("env"), AsEnv),
		VersionCommand: evaluate(e, "version.command", p.version.Expr("command"), AsCommand),
		VersionPattern: evaluate(e, "version.pattern", p.version.Expr("pattern"), asPattern),
		Reload:         p.renderReload(e),
	}
	// In order, so that a refusal by the budget always names the same line.
	for _, name := range slices.Sorted(maps.Keys(p.files)) {
		put(&launch.Files, name, cmp.Or(p.files[name].copied, evaluate(e, fmt.Sprintf("file %q", name), p.files[name].text, eval.AsString)))
		if mode := p.files[name].mode; mode != nil {
			put(&launch.Modes, name, evaluate(e, "mode", mode, asMode))
		}
	}
	return launch
}

// put sets an entry of a map that is nil while it is empty.
func put[T any](entries *map[string]T, key string, value T) {
	if *entries == nil {
		*entries = map[string]T{}
	}
	(*entries)[key] = value
}

// asMode refuses a number, since HCL reads 0600 as six hundred.
func asMode(value cty.Value) (fs.FileMode, error) {
	text, _ := eval.AsString(value)
	mode, err := strconv.ParseUint(text, 8, 9)
	if err != nil || value.Type() != cty.String || mode&0o400 == 0 {
		return 0, errors.New(`must be octal permissions in quotes that let the owner read, such as "0600"`)
	}
	return fs.FileMode(mode), nil
}

// SampleFiles returns the files of a proxy's process block that listens on a port, or nil if it does not render.
func (p Program) SampleFiles(port int) map[string]string {
	scope, _ := sampleScopes(Available{Source: true, Origins: true})
	scope.Listen.Port = port
	launch, _ := p.Render(scope)
	return launch.Files
}

// DeclaresOpenFiles reports whether a process block sets open_files.
func (p Program) DeclaresOpenFiles() bool {
	parsed, _, _ := processBlock.read(p)
	return parsed.Has("open_files")
}
