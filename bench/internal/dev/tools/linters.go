package main

import "regexp"

// workflowLinters check .github. Actionlint passes each script to the shellcheck on PATH.
var workflowLinters = []program{
	{
		name: "actionlint", versionFlag: "-version", banner: regexp.MustCompile(`(?m)^built with go`),
		sources: []source{conda{"actionlint"}, goModule{"github.com/rhysd/actionlint/cmd/actionlint@v1.7.12"}},
	},
	{
		name: "shellcheck", versionFlag: "--version", banner: regexp.MustCompile(`ShellCheck`),
		sources: []source{debian{"shellcheck", "usr/bin/shellcheck"}, conda{"shellcheck"}},
	},
}
