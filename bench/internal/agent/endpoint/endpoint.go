// Package endpoint says where a target's requests go: to the port of a program that bench started, or to a URL. It imports only spec.
package endpoint

import (
	"crypto/tls"
	"crypto/x509"
	"net/netip"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Endpoint is a base URL, and how far its certificate is trusted.
type Endpoint struct {
	URL string
	// CA holds the certificates to trust in place of the system's, in PEM.
	CA       string
	Insecure bool
	// Private is set where the URL must not be published. Its server's replies are then not quoted, since they may hold it in any form.
	Private bool
}

// At returns the endpoint of a port that speaks plain text.
func At(address netip.AddrPort) Endpoint { return Endpoint{URL: "http://" + address.String()} }

// Of returns the endpoint of a target that has a URL.
func Of(t spec.Target) Endpoint {
	return Endpoint{URL: t.URL, CA: t.CA, Insecure: t.Insecure, Private: true}
}

// base returns the URL without its query or a final slash, which a request's path follows.
func (e Endpoint) base() string {
	base, _, _ := strings.Cut(e.URL, "?")
	return strings.TrimSuffix(base, "/")
}

// origin returns the URL up to its path.
func (e Endpoint) origin() string {
	scheme, rest, _ := strings.Cut(e.base(), "://")
	authority, _, _ := strings.Cut(rest, "/")
	return scheme + "://" + authority
}

// Target returns what goes into the request line: the URL's path before the request's, and the URL's query after the request's.
func (e Endpoint) Target(path string) string {
	target := e.base()[len(e.origin()):] + path
	switch _, query, _ := strings.Cut(e.URL, "?"); {
	case query == "":
		return target
	case strings.Contains(path, "?"):
		return target + "&" + query
	default:
		return target + "?" + query
	}
}

// Join returns the URL of a request.
func (e Endpoint) Join(path string) string { return e.origin() + e.Target(path) }

// TLS returns a client's settings, or nil for plain text.
func (e Endpoint) TLS() *tls.Config {
	if !strings.HasPrefix(e.URL, "https:") {
		return nil
	}
	config := &tls.Config{InsecureSkipVerify: e.Insecure}
	if e.CA != "" {
		config.RootCAs = x509.NewCertPool()
		config.RootCAs.AppendCertsFromPEM([]byte(e.CA))
	}
	return config
}
