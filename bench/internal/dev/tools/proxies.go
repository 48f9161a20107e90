package main

import "regexp"

// goProxies are the built-in proxies that Debian lacks, or has too old.
var goProxies = []program{
	{
		name: "traefik", versionFlag: "version", banner: regexp.MustCompile(`(?m)^Version:\s+v?(3\.([4-9]|\d\d)|[4-9])`),
		sources: []source{conda{"traefik"}},
	},
	{
		name: "caddy", versionFlag: "version", banner: regexp.MustCompile(`^v?2\.\d+`),
		sources: []source{conda{"caddy"}},
	},
}
