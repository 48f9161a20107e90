//go:build linux

package process

import (
	"context"
	"errors"
	"regexp"
	"strings"
)

// Run runs a program until it exits or ctx ends, and returns the end of what it
// printed. Any exit status but 0 is an error. Nothing that it started outlives it.
func Run(ctx context.Context, cfg Config) (output string, err error) {
	p, err := Start(cfg)
	if err != nil {
		return "", err
	}
	select {
	case <-p.Done():
		if p.Exit() != describe(0) {
			err = errors.New(p.Exit())
		}
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	output = p.Output()
	return output, errors.Join(err, p.Stop())
}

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
