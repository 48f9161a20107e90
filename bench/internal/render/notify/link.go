package notify

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
)

// longestLink still fits a section of Slack's if every character has to be escaped.
const longestLink = 500

// unfitForURL includes the characters that would end a link in a message.
var unfitForURL = regexp.MustCompile(`[^\w\-.~:/?#\[\]@!$&'()*+,;=%]`)

// Link returns a URL in the form that every service takes, or says why there is none.
func Link(text string) (string, error) {
	text = unfitForURL.ReplaceAllStringFunc(text, url.PathEscape)
	switch link, isWeb := parseWebURL(text); {
	case !isWeb:
		return "", errors.New("it must be an http:// or https:// URL")
	case link.User != nil:
		return "", errors.New("it must hold no user or password")
	case len(text) > longestLink:
		return "", fmt.Errorf("it has %d characters, and the limit is %d", len(text), longestLink)
	}
	return text, nil
}

func parseWebURL(text string) (*url.URL, bool) {
	u, err := url.Parse(text)
	return u, err == nil && u.Host != "" && (u.Scheme == "https" || u.Scheme == "http")
}
