//go:build !unix

package network

// CheckDescriptors has no limit to read here.
func CheckDescriptors(_, _ int) error { return nil }
