// Package container runs a spec's container block with Docker and Compose,
// through their commands, and reads back what the measured container uses and
// holds. It works only on Linux, with an engine on the same machine. Of bench
// it imports spec, result, store, cgroup and process.
//
// Every stack is a Compose project. Its model comes from the block, or from a
// user's compose file as Compose resolves it, and then gets the same limits and
// labels. Compose orders the start. The labels find everything again, so
// neither Stop nor Sweep needs a file.
package container
