package scrub

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
)

var (
	// Credential matches the name of what is likely to be one.
	Credential = regexp.MustCompile(`(?i)auth($|[^o]|oriz)|cookie|token|secret|passw|credential|session|signature|jwt|(api|access|\b|_)key$`)

	// quantity matches a number, with any unit, and a switch.
	quantity = regexp.MustCompile(`^(-?\d{1,12}(\.\d+)?[a-zA-Z]{0,3}|true|false|on|off|auto|\[\])$`)
	digested = regexp.MustCompile(`^sha256:[\da-f]{8}$`)
)

// IsPlainVar reports whether the value of a target's var is known to be harmless: it is a quantity, or part of the target's name.
func IsPlainVar(target, value string) bool {
	return quantity.MatchString(value) || value == Hidden || digested.MatchString(value) || value == "" || strings.HasSuffix(target, "-"+value)
}

// Digest stands for a value that must not be shown, and still tells it from others.
func Digest(value string) string { return fmt.Sprintf("sha256:%.4x", sha256.Sum256([]byte(value))) }
