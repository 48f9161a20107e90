// Package notify tells chat services of a run, through their webhooks. It imports report.
package notify

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf16"

	"github.com/rampbench/terraform-provider-bench/bench/report"
)

// Service is a chat service.
type Service struct {
	Name string
	// Variable is the environment variable that holds its webhook's URL.
	Variable string
	// Payload returns one message, which is within the service's limits.
	Payload func(report.Summary) []byte
	// query is added to the URL's own.
	query url.Values
}

// Services returns every service.
func Services() []Service {
	return []Service{
		// Unless told to wait, Discord reports success for a message that it then drops.
		{"Discord", "DISCORD_WEBHOOK_URL", discordPayload, url.Values{"wait": {"true"}}},
		{"Slack", "SLACK_WEBHOOK_URL", slackPayload, nil},
	}
}

// codeBlock holds all text that is not bench's own, since neither service finds
// links, mentions or styles in one. Neither has a way to escape a backtick there.
func codeBlock(text string) string {
	return "```\n" + strings.ReplaceAll(text, "`", "'") + "\n```"
}

// length counts UTF-16 units, which are never fewer than what a service calls characters.
func length(text string) int { return len(utf16.Encode([]rune(text))) }

func encode[T discordMessage | slackMessage](message T) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(message) // neither type holds anything that JSON cannot
	return out.Bytes()
}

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
