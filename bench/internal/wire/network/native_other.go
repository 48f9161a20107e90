//go:build !linux

package network

const nativeEngine = portableEngine

var newNativeNetwork = newPortableNetwork

// CheckPorts has no range to read here; running out shows when dialling.
func (Options) CheckPorts(int) error { return nil }
