// Package release holds the tests of what users install: the archives of
// `make dist`, and the module from a git URL. `make check-dist` runs them.
package release
