// Standin is for tests alone. It plays the images of the built-in panels and
// daemons: it takes their documented settings, commands, logins and routes, and
// refuses others. It does none of their real work, so its figures mean nothing.
//
// The name that it is called by chooses its part, and its image's STANDIN_
// variables say how one product differs from the next. It imports nothing of bench.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
)

const version = "0.0.0-standin"

var parts = map[string]func(args []string) error{
	"database":       runDatabase,
	"healthcheck.sh": checkDatabase,
	"redis-server":   runCache,
	"laravel-panel":  runLaravelPanel,
	"php":            runArtisan,
	"git":            runGit,
	"token-panel":    runTokenPanel,
	"daemon":         runDaemon,
}

func main() {
	// A container's first process has no default for this signal.
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM)
	go func() {
		<-stop
		os.Exit(0)
	}()
	part, known := parts[filepath.Base(os.Args[0])]
	if !known {
		log.Fatalf("call this program by one of the names %q", slices.Sorted(maps.Keys(parts)))
	}
	if err := part(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func trait(name string) string { return os.Getenv("STANDIN_" + name) }

// requireEnv takes words of the form NAME, which must be set, or NAME=REGEXP.
func requireEnv(rules string) error {
	for rule := range strings.FieldsSeq(rules) {
		name, pattern, _ := strings.Cut(rule, "=")
		if value := os.Getenv(name); value == "" || pattern != "" && !regexp.MustCompile("^(?:"+pattern+")$").MatchString(value) {
			return fmt.Errorf("the environment needs %s, and has %q", rule, value)
		}
	}
	return nil
}

func wantArgs(args []string, want ...string) error {
	if !slices.Equal(args, want) {
		return fmt.Errorf("the arguments are %q, not %q", args, want)
	}
	return nil
}

// object is JSON to send.
type object = map[string]any

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have gone
}

func refuse(w http.ResponseWriter, status int, why string) { reply(w, status, object{"error": why}) }

func page(w http.ResponseWriter, _ *http.Request) {
	_, _ = io.WriteString(w, "<!DOCTYPE html><title>A stand-in</title>") // the client may have gone
}

// decodeJSON fails unless the request is JSON with only the fields of into.
func decodeJSON(r *http.Request, into any) error {
	if kind := r.Header.Get("Content-Type"); kind != "application/json" {
		return fmt.Errorf("the content type is %q", kind)
	}
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

// readJSON refuses a request that decodeJSON fails on, and reports whether it was read.
func readJSON(w http.ResponseWriter, r *http.Request, into any) bool {
	err := decodeJSON(r, into)
	if err != nil {
		refuse(w, http.StatusBadRequest, err.Error())
	}
	return err == nil
}

func cookie(r *http.Request, name string) string {
	if c, err := r.Cookie(name); err == nil {
		return c.Value
	}
	return ""
}
