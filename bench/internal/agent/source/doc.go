// Package source fetches and builds a target's source block into a cache on this machine. That works only on Linux, and
// resolving a ref everywhere. Of bench it imports spec, programs, result, host, process, scrub and tree.
//
// An entry is built where it stays, since programs remember their paths. It
// counts as finished only once a marker is written, after all else is on disk.
package source
