// Package host reads this machine's description and counters, and places this
// process on its cores. Off Linux, it reads no counters and pins nothing.
// Of bench it imports only result, store and cgroup.
package host
