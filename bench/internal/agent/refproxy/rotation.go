package refproxy

import (
	"slices"
	"sync"
	"sync/atomic"
)

// A rotation is the origins' addresses, in round robin.
type rotation struct {
	all  []string
	turn atomic.Uint64
	// serving is replaced whole, so that a request takes no lock. It is never empty.
	serving atomic.Pointer[[]string]

	mu      sync.Mutex
	ejected map[string]bool
}

func newRotation(addresses []string) *rotation {
	r := &rotation{all: addresses, ejected: map[string]bool{}}
	r.serving.Store(&addresses)
	return r
}

func (r *rotation) next() string {
	serving := *r.serving.Load()
	return serving[r.turn.Add(1)%uint64(len(serving))]
}

// others returns the origins in service but one, starting after that one.
func (r *rotation) others(address string) []string {
	serving := *r.serving.Load()
	i := slices.Index(serving, address)
	if i < 0 {
		return serving
	}
	return slices.Concat(serving[i+1:], serving[:i])
}

// setHealthy ejects or restores an origin. While all are ejected, all serve.
func (r *rotation) setHealthy(address string, healthy bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ejected[address] = !healthy
	serving := slices.DeleteFunc(slices.Clone(r.all), func(a string) bool { return r.ejected[a] })
	if len(serving) == 0 {
		serving = r.all
	}
	r.serving.Store(&serving)
}
