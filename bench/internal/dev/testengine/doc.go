// Package testengine gives a test a real Docker engine of its own, and images
// made from this machine's programs. It works only on Linux, as root. Of bench
// it imports only testparts.
//
// The test runs again in new network, PID and mount namespaces, and starts
// dockerd there. So the engine reaches no registry, touches none of the
// machine's networks, and ends with the test, taking its mounts and files along.
package testengine
