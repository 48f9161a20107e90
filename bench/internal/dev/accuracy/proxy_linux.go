package main

import (
	"net/http"
	"net/http/httputil"
	"net/url"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// proxyCommand is the first argument that makes this program the proxy with extra work.
const proxyCommand = "proxy"

// serveProxy forwards to one origin, and burns extra times the CPU that all else takes. So the truth is known at any speed of the machine.
func serveProxy(listen, origin string, extra float64) error {
	runtime.GOMAXPROCS(1)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: origin})
	proxy.Transport = &http.Transport{MaxIdleConnsPerHost: 1024, DisableCompression: true}
	var (
		mu    sync.Mutex
		burnt time.Duration
	)
	return http.ListenAndServe(listen, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		// Burning in long stretches keeps the cost of reading the clock out of the truth.
		const stretch = 200 * time.Microsecond
		began := usedCPU()
		if time.Duration(extra*float64(began-burnt))-burnt > stretch {
			now := began
			for now-began < stretch {
				now = usedCPU()
			}
			burnt += now - began
		}
		mu.Unlock()
		proxy.ServeHTTP(w, r)
	}))
}

func usedCPU() time.Duration {
	var used unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &used) // this clock always exists
	return time.Duration(used.Nano())
}
