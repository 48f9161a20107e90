package spec

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
)

// What a config that was written for an installed program has, and one for a process of bench's must not.
var (
	systemPath = regexp.MustCompile(`(?:^|[\s"'=])(/(?:etc|run|var)/[^\s;"']+|/dev/log\b)`)
	fixedPort  = regexp.MustCompile(`^\s*((?:listen|bind)\s+(?:\S*:)?\d{2,5})(?:[\s;]|$)`)
)

// Warnings says where the config of a proxy's process would use this machine's own files or ports, and not those that bench gives it.
func (t Target) Warnings() (warnings []string) {
	if t.Kind == Service || len(t.Process.Templates) == 0 {
		return nil
	}
	files := programs.Program(t.Process).SampleFiles(1) // which fixedPort does not match
	if ports := findIn(files, fixedPort); ports != "" {
		warnings = append(warnings, fmt.Sprintf("target %q would listen on a fixed port, and bench picks another: %s. "+
			"Make that file a template, with ${listen.address} in one such line, and remove the others", t.Name, ports))
	}
	if paths := findIn(files, systemPath); paths != "" {
		warnings = append(warnings, fmt.Sprintf("target %q names paths outside its workdir, so it would read the installed files, and may write over them: %s. "+
			"Make each relative or, in a template, begin it with ${workdir}; or remove the line", t.Name, paths))
	}
	return warnings
}

// findIn lists what a pattern's group finds outside comments, and in which file.
func findIn(files map[string]string, pattern *regexp.Regexp) string {
	const most = 12
	var found, seen []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		for line := range strings.Lines(files[name]) {
			line, _, _ = strings.Cut(line, "#")
			match := pattern.FindStringSubmatch(line)
			switch {
			case match == nil || slices.Contains(seen, match[1]) || strings.HasPrefix(match[1], "/etc/ssl/"): // a key must stay where it is
			case len(found) == most:
				return strings.Join(found, ", ") + " and more"
			default:
				seen, found = append(seen, match[1]), append(found, fmt.Sprintf("%.100q in %s", match[1], name))
			}
		}
	}
	return strings.Join(found, ", ")
}
