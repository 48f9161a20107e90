package agent

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
)

// ErrOtherBuild is wrapped by the error for an agent that could drop a setting, or measure in another way.
var ErrOtherBuild = errors.New("the agent is another build of bench than this program")

// build identifies the code of an agent or a controller. It is the same for every binary and platform of one checkout.
type build struct {
	// Messages is a digest of the types that calls carry.
	Messages string
	// Version is that of bench's module, where the Go command has recorded one.
	Version string
}

var thisBuild = sync.OnceValue(func() build { return build{Messages: digestOf(signatures), Version: moduleVersion()} })

func digestOf(signatures map[string][2]reflect.Type) string {
	digest, seen := sha256.New(), map[reflect.Type]bool{}
	for _, name := range slices.Sorted(maps.Keys(signatures)) {
		fmt.Fprint(digest, name)
		describe(digest, signatures[name][0], seen)
		describe(digest, signatures[name][1], seen)
	}
	return fmt.Sprintf("%.8x", digest.Sum(nil))
}

// inModule reports whether a package belongs to the module, or is the module, that this one lies in.
func inModule(path string) bool {
	module, _, _ := strings.Cut(reflect.TypeFor[build]().PkgPath(), "/bench/internal/")
	return strings.HasPrefix(path+"/", module+"/")
}

// describe writes out a type and all that it holds. Those of other modules give only their names, since Go's versions may differ.
func describe(w io.Writer, t reflect.Type, seen map[reflect.Type]bool) {
	fmt.Fprintf(w, "(%s", t.Name())
	defer fmt.Fprint(w, ")")
	if seen[t] || t.PkgPath() != "" && !inModule(t.PkgPath()) {
		return
	}
	seen[t] = true
	fmt.Fprint(w, t.Kind())
	switch t.Kind() {
	case reflect.Struct:
		for field := range t.Fields() {
			if field.IsExported() {
				fmt.Fprint(w, field.Name, field.Tag)
				describe(w, field.Type, seen)
			}
		}
	case reflect.Map:
		describe(w, t.Key(), seen)
		describe(w, t.Elem(), seen)
	case reflect.Pointer, reflect.Slice, reflect.Array:
		describe(w, t.Elem(), seen)
	}
}

func moduleVersion() string {
	info, found := debug.ReadBuildInfo()
	if !found {
		return ""
	}
	for _, module := range append([]*debug.Module{&info.Main}, info.Deps...) {
		if inModule(module.Path) && module.Replace == nil && module.Version != "(devel)" {
			// An untracked file is enough to make a checkout dirty.
			return strings.TrimSuffix(module.Version, "+dirty")
		}
	}
	return ""
}

// accept refuses the greeting of an agent that is not of this build.
func (b build) accept(g Greeting) error {
	switch {
	case g.Protocol != protocolVersion:
		return fmt.Errorf("%w: it speaks protocol %d, not %d", ErrOtherBuild, g.Protocol, protocolVersion)
	case g.Build.Version != b.Version && g.Build.Version != "" && b.Version != "":
		return fmt.Errorf("%w: it is %s, not %s", ErrOtherBuild, g.Build.Version, b.Version)
	case g.Build.Messages != b.Messages:
		return fmt.Errorf("%w: it knows other settings", ErrOtherBuild)
	}
	return nil
}
