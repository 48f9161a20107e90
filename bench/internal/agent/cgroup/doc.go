// Package cgroup limits and accounts for a process tree with Linux control
// groups, v1 or v2. It makes groups only below this process's own, and reads
// those of containers. Of bench it imports only spec and store.
//
// It writes the few files itself: containerd/cgroups enables controllers in
// every ancestor of a v2 group, and those are not ours to change.
package cgroup
