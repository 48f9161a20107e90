//go:build linux

package sampler

import (
	"regexp"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// A function is to have the same name in two builds, so what a compiler adds to it is taken off.

var (
	cloneSuffix = regexp.MustCompile(`(\.(isra|part|constprop|lto_priv|llvm|__uniq|cold)\.\d+|\.cold|\.localalias)*(@.*)?$`)
	goTypeList  = regexp.MustCompile(`\[.*\]`)
)

func plainName(symbol string) string {
	const longest = 12 // as a power of two: a short mangled name can stand for a huge one
	name := cloneSuffix.ReplaceAllString(symbol, "")
	name = demangle.Filter(name, demangle.NoParams, demangle.NoEnclosingParams, demangle.NoTemplateParams, demangle.MaxLength(longest))
	return strings.ReplaceAll(name, "::<>", "") // what is left of Rust's type arguments
}

// plainGoName keeps apart from plainName because main.cold is a whole name in Go.
func plainGoName(symbol string) string {
	if strings.HasPrefix(symbol, "_Z") || strings.HasPrefix(symbol, "_R") {
		return plainName(symbol) // linked in with cgo
	}
	name := strings.ReplaceAll(strings.TrimSuffix(symbol, ".abi0"), "·", ".")
	return goTypeList.ReplaceAllString(name, "[...]")
}
