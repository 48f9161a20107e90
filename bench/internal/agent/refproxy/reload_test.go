package refproxy

import (
	"net/http"
	"os"
	"syscall"
	"testing"
	"testing/synctest"
)

func TestEachSignalRaisesTheGeneration(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var current generation
		signals := make(chan os.Signal)
		go current.follow(t.Context(), signals)
		for _, want := range []string{"1", "2", "3"} {
			reply := &http.Response{Header: http.Header{}}
			err := current.stamp(reply)
			if got := reply.Header.Get("Bench-Generation"); err != nil || got != want {
				t.Errorf("the generation is %q, %v; want %s", got, err, want)
			}
			signals <- syscall.SIGHUP
			synctest.Wait()
		}
	})
}
