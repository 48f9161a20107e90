package main

import (
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"time"
)

// The side services speak HTTP in place of their own protocols, and only say whether credentials are right.

func runDatabase(args []string) error {
	if len(args) > 0 {
		if err := wantArgs(args, "--default-authentication-plugin=mysql_native_password"); err != nil {
			return err
		}
	}
	if err := requireEnv("MYSQL_ROOT_PASSWORD MYSQL_DATABASE MYSQL_USER MYSQL_PASSWORD"); err != nil {
		return err
	}
	// A panel that does not wait for the health check finds no database.
	time.Sleep(300 * time.Millisecond)
	return guard(":3306", credentials("MYSQL_DATABASE", "MYSQL_USER", "MYSQL_PASSWORD"))
}

func checkDatabase(args []string) error {
	if err := wantArgs(args, "--connect", "--innodb_initialized"); err != nil {
		return err
	}
	return logIn("127.0.0.1", "3306", "MYSQL_DATABASE", "MYSQL_USER", "MYSQL_PASSWORD")
}

func runCache(args []string) error {
	flags := flag.NewFlagSet("redis-server", flag.ExitOnError)
	password := flags.String("requirepass", "", "")
	_ = flags.Parse(args) // it exits
	return guard(":6379", *password)
}

func credentials(variables ...string) string {
	var values []string
	for _, name := range variables {
		values = append(values, os.Getenv(name))
	}
	return strings.Join(values, "\n")
}

func guard(address, credentials string) error {
	return http.ListenAndServe(address, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if got, _ := io.ReadAll(r.Body); string(got) != credentials {
			w.WriteHeader(http.StatusForbidden)
		}
	}))
}

// logIn gives a side service the values of some variables.
func logIn(host, port string, variables ...string) error {
	_, err := call(http.DefaultClient, http.MethodPost, "http://"+net.JoinHostPort(host, port), "", credentials(variables...))
	return err
}

// call returns the body of a success.
func call(client *http.Client, method, url, token, body string) ([]byte, error) {
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: %s %s", method, url, response.Status, text)
	}
	return text, err
}
