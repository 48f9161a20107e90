// Burner serves requests, each of which costs it the microseconds of CPU time that one file states, times what another does.
package main

import (
	"log"
	"net/http"
	"os"
	"strconv"
	"sync"
	"syscall"
	"time"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func used() time.Duration {
	var usage syscall.Rusage
	must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func main() {
	number := func(path string) int { return must(strconv.Atoi(string(must(os.ReadFile(path))))) }
	work := number(os.Args[2]) * number(os.Args[3])
	var turn sync.Mutex
	due := used()
	log.Fatal(http.ListenAndServe(os.Args[1], http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		turn.Lock()
		defer turn.Unlock()
		// All that the process did since the last request counts toward this one.
		due += time.Duration(work) * time.Microsecond
		for used() < due {
		}
		w.Write(make([]byte, 1024))
	})))
}
