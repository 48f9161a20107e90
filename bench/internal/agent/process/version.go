//go:build linux

package process

import (
	"regexp"
	"strings"
)

const maxVersion = 80

// FindVersion picks the version out of what a version command printed: the
// pattern's group or, without a pattern, the first line. It is empty if there is none.
func FindVersion(pattern, output string) string {
	version, _, _ := strings.Cut(strings.TrimSpace(output), "\n")
	if pattern != "" {
		re, err := regexp.Compile(pattern)
		if err != nil {
			return ""
		}
		match := re.FindStringSubmatch(output)
		if match == nil {
			return ""
		}
		version = match[len(match)-1]
	}
	return strings.ToValidUTF8(version[:min(len(version), maxVersion)], "")
}
