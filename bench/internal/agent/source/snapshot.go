package source

import (
	"fmt"
	"maps"
	"slices"
)

// Snapshot is one state of a repository that the target's host may be unable to see.
type Snapshot struct {
	Commit string
	// Tree is the ID of a working tree's files, if they differ from the commit's.
	Tree string
	// Pack is a git pack of both, without history.
	Pack []byte
	// Submodules is keyed by path. One that is nil is for the host to fetch.
	Submodules map[string]*Snapshot
}

func (s *Snapshot) dirty() bool {
	return s != nil && (s.Tree != "" || slices.ContainsFunc(slices.Collect(maps.Values(s.Submodules)), (*Snapshot).dirty))
}

// content tells apart any two snapshots whose files differ. For a clean one it is the commit, as for one that is fetched.
func (s *Snapshot) content() string {
	content := s.Commit + s.Tree
	for _, path := range slices.Sorted(maps.Keys(s.Submodules)) {
		if s.Submodules[path].dirty() {
			content += fmt.Sprintf(" %q(%s)", path, s.Submodules[path].content())
		}
	}
	return content
}
