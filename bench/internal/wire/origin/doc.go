// Package origin is the embedded origin pool: fixed-length bodies, a proof
// with each reply, and counts of what was really served. It runs on the same
// event loop as the engine, on Linux, and knows no protocol's syntax. It imports wire,
// protocol, poll, proof and store.
package origin
