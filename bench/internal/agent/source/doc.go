// Package source fetches and builds a target's source block into a cache on
// this machine. It works only on Linux. Of bench it imports spec, result, process and tree.
//
// An entry is built where it stays, since programs remember their paths. It
// counts as finished only once a marker is written, after all else is on disk.
package source
