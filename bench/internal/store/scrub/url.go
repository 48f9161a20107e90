package scrub

import (
	"net/url"
	"regexp"
	"strings"
)

// Hidden stands in for a value that must not be published.
const Hidden = "(hidden)"

// Query hides the values in the query and the fragment of an address.
func Query(address string) string {
	address, _, hasFragment := strings.Cut(address, "#")
	if path, query, found := strings.Cut(address, "?"); found {
		parameters := strings.Split(query, "&")
		for i, parameter := range parameters {
			// Without a value, the name may be a token, which base64 ends with "=".
			if name, value, _ := strings.Cut(parameter, "="); strings.Trim(value, "=") != "" {
				parameters[i] = name + "=" + Hidden
			} else if parameter != "" {
				parameters[i] = Hidden
			}
		}
		address = path + "?" + strings.Join(parameters, "&")
	}
	if hasFragment {
		address += "#" + Hidden
	}
	return address
}

var schemePrefix = regexp.MustCompile(`^[a-zA-Z][\w+.-]*:/+`)

// URL hides the user, the password and the query's values of a URL, even of one that does not parse.
func URL(address string) string {
	scheme := schemePrefix.FindString(address)
	rest := address[len(scheme):]
	// In a URL that does not parse, the password may hold any character.
	authority := rest
	if u, err := url.Parse(address); err == nil && u.Hostname() != "" && !strings.HasSuffix(u.Host, ":") {
		authority = rest[:strings.IndexAny(rest+"/", "/?#")]
	}
	switch at := strings.LastIndex(authority, "@"); {
	case at < 0:
		return scheme + Query(rest)
	case strings.ContainsAny(rest[:at], "?#"):
		return scheme + Hidden // what follows may as well be the end of a query's value
	default:
		return scheme + Hidden + Query(rest[at:])
	}
}

// quotedAddress finds a URL, or a path with a query, without the punctuation that follows it.
var quotedAddress = regexp.MustCompile(`(?:[a-zA-Z][\w+.-]*://|/[^\s"?]*\?)(?:\\"|[^\s"])*[^\s".,:;]`)

// Text applies PublishableURL to each URL, and each path with a query, that text quotes.
func Text(text string) string {
	return quotedAddress.ReplaceAllStringFunc(text, func(address string) string {
		if strings.HasPrefix(address, "/") {
			return Query(address)
		}
		return URL(address)
	})
}
