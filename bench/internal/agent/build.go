package agent

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"reflect"
	"runtime/debug"
	"strings"
	"sync"
)

// ErrOtherBuild is wrapped by the error for an agent that could drop a setting, or measure in another way.
var ErrOtherBuild = errors.New("the agent is another build of bench than this program")

// Build identifies the code of an agent or a controller. It is the same for every binary and platform of one checkout.
type Build struct {
	// Messages is a digest of the types that calls carry.
	Messages string
	// Version is that of bench's module, where the Go command has recorded one.
	Version string
}

var thisBuild = sync.OnceValue(func() Build {
	client, digest, seen := reflect.TypeFor[*Client](), sha256.New(), map[reflect.Type]bool{}
	describe(digest, reflect.TypeFor[Greeting](), seen)
	for method := range client.Methods() {
		fmt.Fprint(digest, method.Name)
		describe(digest, method.Type, seen)
	}
	return Build{Messages: fmt.Sprintf("%.8x", digest.Sum(nil)), Version: moduleVersion()}
})

// inModule reports whether a package belongs to the module, or is the module, that this one lies in.
func inModule(path string) bool {
	module, _, _ := strings.Cut(reflect.TypeFor[Build]().PkgPath(), "/bench/internal/")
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
	switch fmt.Fprint(w, t.Kind()); t.Kind() {
	case reflect.Struct:
		for field := range t.Fields() {
			if field.IsExported() {
				fmt.Fprint(w, field.Name, field.Tag)
				describe(w, field.Type, seen)
			}
		}
	case reflect.Func:
		for in := range t.Ins() {
			describe(w, in, seen)
		}
		for out := range t.Outs() {
			describe(w, out, seen)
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
func (b Build) accept(g Greeting) error {
	switch {
	case g.Protocol != Protocol:
		return fmt.Errorf("%w: it speaks protocol %d, not %d", ErrOtherBuild, g.Protocol, Protocol)
	case g.Build.Version != b.Version && g.Build.Version != "" && b.Version != "":
		return fmt.Errorf("%w: it is %s, not %s", ErrOtherBuild, g.Build.Version, b.Version)
	case g.Build.Messages != b.Messages:
		return fmt.Errorf("%w: it knows other settings", ErrOtherBuild)
	}
	return nil
}
