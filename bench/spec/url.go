package spec

import (
	"crypto/x509"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/eval"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
)

// decodeURL reads where a target is that bench does not start.
func decodeURL(layers specfile.Layers, t *Target) {
	t.URL = strings.TrimSpace(specfile.Get(layers.Nearest("url"), "url", "", eval.AsString))
	t.Insecure = specfile.Get(layers.Nearest("insecure"), "insecure", false, eval.AsBool)
	b := layers.Nearest("ca_file")
	t.CA = specfile.Get(b, "ca_file", "", func(value cty.Value) (string, error) {
		text, err := b.Collector(b.Expr("ca_file").Range()).AsText(value)
		if err == nil && !holdsOnlyCertificates(text) {
			return "", fmt.Errorf("must name a file %s", certificateRule)
		}
		return text, err
	})
}

const certificateRule = "that contains certificates in PEM, and no private key"

func holdsOnlyCertificates(text string) bool {
	return x509.NewCertPool().AppendCertsFromPEM([]byte(text)) && !strings.Contains(text, "PRIVATE KEY-----")
}

// urlProblems never quotes the URL, which may hold a password.
func (t Target) urlProblems() (ps problem.List) {
	secure := strings.HasPrefix(t.URL, "https://")
	switch {
	case t.CA != "" && !secure:
		ps.Addf("ca_file", "is only for a target with an https url")
	case t.Insecure && !secure:
		ps.Addf("insecure", "is only for a target with an https url")
	case t.Insecure && t.CA != "":
		ps.Addf("insecure", "trusts any certificate, so those in ca_file would be ignored. Keep one of the two")
	case t.CA != "" && !holdsOnlyCertificates(t.CA):
		ps.Addf("ca", "must be a text %s", certificateRule)
	}
	if t.URL == "" {
		return ps
	}
	switch address, err := url.Parse(t.URL); {
	case !secure && !strings.HasPrefix(t.URL, "http://"):
		ps.Addf("url", `must begin with http:// or https://, as in "https://staging.example.com". For WebSocket or gRPC, set the profile's protocol`)
	case err != nil || address.Hostname() == "" || strings.ContainsAny(t.URL, " #"):
		ps.Addf("url", `is not a URL such as "https://user:password@staging.example.com:8443/app". In a password or a path, percent-encode any space, #, /, ? or %%`)
	case !validPort(address.Port()):
		ps.Addf("url", "must have a port from 1 to 65535")
	}
	if t.Kind != Service {
		ps.Addf("kind", "cannot be %q for a target with a url. bench cannot see what is behind a URL, so it measures it as a service. Leave kind out", t.Kind)
	}
	for _, block := range []struct {
		name    string
		present bool
	}{{"process", t.Process.Source != ""}, {"container", t.Container.Source != ""}, {"source", !t.Source.IsZero()}, {"requires", len(t.Requires) > 0}} {
		if block.present {
			ps.Addf(block.name, "cannot be set together with a url, which names a server that is already running. Keep one of them")
		}
	}
	if setting := programs.Program(t.Application).NeedsHost(); setting != "" {
		ps.Addf("application", "cannot have %s in a target with a url, because bench has no access to that server's machine", setting)
	}
	return ps
}

func validPort(text string) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return text == "" || err == nil && port > 0
}
