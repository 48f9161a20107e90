package refproxy

import (
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestOneCheckEjectsAndOneRestores(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		statuses := make(chan int, 1)
		origin := transportFunc(func(r *http.Request) (*http.Response, error) {
			if r.URL.String() != "http://a/health" {
				t.Errorf("the check asked for %s", r.URL)
			}
			select {
			case status := <-statuses:
				return &http.Response{StatusCode: status, Body: http.NoBody}, nil
			case <-r.Context().Done():
				return nil, r.Context().Err()
			}
		})
		origins := newRotation([]string{"a", "b"})
		go healthCheck{origin, "/health", time.Second}.watch(t.Context(), origins, "a")
		wantAfterInterval := func(what string, want ...string) {
			time.Sleep(time.Second)
			synctest.Wait()
			if got := *origins.serving.Load(); !slices.Equal(got, want) {
				t.Errorf("after %s, %v serve, want %v", what, got, want)
			}
		}
		statuses <- http.StatusServiceUnavailable
		wantAfterInterval("an error", "b")
		statuses <- http.StatusOK
		wantAfterInterval("a success", "a", "b")
		wantAfterInterval("the start of a slow check", "a", "b")
		wantAfterInterval("its timeout", "b")
	})
}
