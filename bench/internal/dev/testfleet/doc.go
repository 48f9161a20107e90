// Package testfleet makes a fleet on this machine: six hosts and a bastion, each
// a set of namespaces with its own OpenSSH server. It needs Linux and root.
//
// A host has its own network, name, users, homes, /run and /tmp. It shares the
// other files, the processes and the cgroups with the machine.
//
// It imports spec and testparts.
package testfleet
