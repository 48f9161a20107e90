// Package process runs a program pinned and limited, reads back what its whole
// tree uses and holds, and leaves nothing of it behind. It works only on Linux.
// Of bench it imports spec, store, cgroup and host.
//
// Each program runs under two helpers, both this executable started again under
// another name, which the package's init function recognizes:
//
//	caller -> supervisor -> launcher, which becomes the program -> its children
//
// The launcher waits until it has been put in its cgroup, pins itself and execs the
// program. The supervisor stays outside the cgroup. It adopts the tree's orphans, so
// the tree is exactly its descendants, and it ends them all when the caller
// stops it or dies. A parent-death signal could not: children do not inherit
// it, and dropping privileges clears it.
package process
