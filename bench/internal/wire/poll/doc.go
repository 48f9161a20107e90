// Package poll is the event loop under the engine and the embedded origins:
// edge-triggered epoll with nanosecond timeouts, and socket calls that go
// around Go's scheduler. It is for Linux, and imports nothing of bench.
package poll
