//go:build !linux

package network

const nativeEngine = portableEngine

var newNativeNetwork = newPortableNetwork
