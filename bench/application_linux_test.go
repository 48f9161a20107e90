package bench_test

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
)

// applicationCommand is the first argument that makes the test binary an application.
const applicationCommand = "test-application"

// The secrets that the application hands out, which no spec holds.
const (
	xsrfSecret    = "xsrf+one/two="
	sessionSecret = "session-for-bench"
	tokenSecret   = "token-for-bench"
)

// application is a file service behind a login, with one flaw or none.
type application struct {
	data, flaw string
	probes     atomic.Int64
	logged     sync.Map
}

// serveApplication takes its address, that of its mock, its data folder and its flaw.
func serveApplication(args []string) error {
	a := &application{data: args[2], flaw: args[3]}
	version, err := askMock(args[1], "/version")
	if _, unknownErr := askMock(args[1], "/unknown"); err != nil || unknownErr == nil {
		return fmt.Errorf("the mock said %w and %w", err, unknownErr)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /health", func(w http.ResponseWriter, _ *http.Request) {
		if a.probes.Add(1) < 3 || a.flaw == "never ready" {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		fmt.Fprintf(w, `{"about": {"version": %q}}`, version)
	})
	mux.HandleFunc("PUT /register", func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "ALREADY_EXISTS", http.StatusConflict) })
	mux.HandleFunc("GET /login", func(w http.ResponseWriter, _ *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "XSRF", Value: url.QueryEscape(xsrfSecret)})
	})
	mux.HandleFunc("POST /login", a.login)
	prefix := "/" + base64.StdEncoding.EncodeToString([]byte(tokenSecret))
	mux.Handle(prefix+"/", a.guard(http.StripPrefix(prefix, http.HandlerFunc(a.files))))
	return http.ListenAndServe(args[0], mux)
}

func askMock(address, path string) (string, error) {
	request, err := http.NewRequest(http.MethodGet, "http://"+address+path, nil)
	if err != nil {
		return "", err
	}
	request.Header.Set("X-Node", "one")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", errors.New(response.Status)
	}
	text, err := io.ReadAll(response.Body)
	return string(text), err
}

func (a *application) login(w http.ResponseWriter, r *http.Request) {
	if _, err := r.Cookie("XSRF"); err != nil || r.Header.Get("X-Xsrf") != xsrfSecret || a.flaw == "locked" {
		http.Error(w, "no entry for "+r.Header.Get("X-Xsrf"), http.StatusForbidden)
		return
	}
	http.SetCookie(w, &http.Cookie{Name: "app_session", Value: sessionSecret})
	fmt.Fprintf(w, `{"data": [{"token": %q}]}`, tokenSecret)
}

// guard prints each distinct request with its credentials, as a careless log does.
func (a *application) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, seen := a.logged.LoadOrStore(r.Method+r.RequestURI, true); !seen {
			fmt.Println("served", r.Method, r.RequestURI, r.Header.Get("Cookie"), tokenSecret)
		}
		switch session, err := r.Cookie("app_session"); {
		case err != nil || session.Value != sessionSecret || a.flaw == "forgetful":
			http.Redirect(w, r, "/login", http.StatusFound)
		case a.flaw == "limited":
			w.WriteHeader(http.StatusTooManyRequests)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (a *application) files(w http.ResponseWriter, r *http.Request) {
	path, lazy := filepath.Join(a.data, r.URL.Path), a.flaw == "lazy"
	var content []byte
	var err error
	switch {
	case r.Method == http.MethodPut && a.flaw == "fragile":
		os.Exit(9)
	case r.Method == http.MethodPut && a.flaw == "stuck":
		select {}
	case r.Method == http.MethodPut:
		body, readErr := io.ReadAll(r.Body)
		if lazy {
			clear(body)
		}
		// As under a strict umask, which keeps other users out.
		err = errors.Join(readErr, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, body, 0o600))
	case r.Method == http.MethodDelete && lazy:
	case r.Method == http.MethodDelete:
		if _, err = os.Stat(path); err == nil {
			err = os.RemoveAll(path)
		}
	case strings.HasSuffix(r.URL.Path, "/"):
		names, _ := filepath.Glob(filepath.Join(path, "*")) // the pattern is valid
		if lazy {
			names = names[1:]
		}
		content, err = json.Marshal(map[string][]string{"names": names})
	default:
		content, err = os.ReadFile(path)
		if lazy {
			clear(content)
		}
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusNotFound)
	}
	_, _ = w.Write(content) // the client judges what arrives
}
