package main

import "regexp"

// releaseTools make the archives and the provider's reference.
var releaseTools = []program{
	{
		name: "goreleaser", versionFlag: "--version", banner: regexp.MustCompile(`(?i)goreleaser`),
		sources: []source{conda{"goreleaser"}, goModule{"github.com/goreleaser/goreleaser/v2@v2.15.1"}},
	},
	{
		name: "tfplugindocs", versionFlag: "--version", banner: regexp.MustCompile(`tfplugindocs Version`),
		sources: []source{goModule{"github.com/hashicorp/terraform-plugin-docs/cmd/tfplugindocs@v0.25.0"}},
	},
}
