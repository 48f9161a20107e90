package source

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store/scrub"
)

// shortestSecret keeps a user such as "git" from being hidden wherever the word occurs.
const shortestSecret = 8

var (
	// urlParts is laxer than net/url, since git takes passwords that are not escaped.
	// Its groups are the scheme, the credentials, the host and path, and the query.
	urlParts = regexp.MustCompile(`^(.*?://)(?:([^/?]*|[^/:]*:\d*[^\d/][^?]*)@)?([^?#]*)\??(.*)$`)
	// userInfo finds the credentials of any URL, such as a submodule's.
	userInfo = regexp.MustCompile(`://[^/\s]*@`)
)

// publicURL drops a URL's user, password and query. A path stays as it is.
func publicURL(address string) string { return urlParts.ReplaceAllString(address, "$1$3") }

// WithoutCredentials takes out of text what publicURL takes out of address.
func WithoutCredentials(text, address string) string {
	if parts := urlParts.FindStringSubmatch(address); parts != nil {
		text = strings.ReplaceAll(text, address, publicURL(address))
		user, password, _ := strings.Cut(parts[2], ":")
		secrets := []string{password, user}
		for parameter := range strings.SplitSeq(parts[4], "&") {
			secrets = append(secrets, parameter[strings.Index(parameter, "=")+1:])
		}
		for _, secret := range secrets {
			decoded, _ := url.PathUnescape(secret) // empty if it cannot be
			for _, form := range []string{secret, decoded} {
				if len(form) >= shortestSecret {
					text = strings.ReplaceAll(text, form, scrub.Hidden)
				}
			}
		}
	}
	return userInfo.ReplaceAllString(text, "://")
}
