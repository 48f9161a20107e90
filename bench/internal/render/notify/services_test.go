package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf16"
	"unicode/utf8"
)

const token = "Zq8xT0kenT0kenT0kenT0ken"

// readers take a request as each service documents. They return what a channel would show.
var readers = map[string]func(*http.Request, []byte) (string, error){"Discord": readDiscord, "Slack": readSlack}

func within(name, text string, least, most int) error {
	if n := len(utf16.Encode([]rune(text))); n < least || n > most {
		return fmt.Errorf("%s has %d characters, outside %d to %d", name, n, least, most)
	}
	return nil
}

func refuse(condition bool, why string) error {
	if condition {
		return errors.New(why)
	}
	return nil
}

func decodeStrictly[T any](r *http.Request, body []byte, into *T) error {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	return errors.Join(decoder.Decode(into), refuse(!utf8.Valid(body), "not UTF-8"),
		refuse(r.Method != http.MethodPost || r.Header.Get("Content-Type") != "application/json", "not a POST of JSON"))
}

var fenced = regexp.MustCompile("(?s)```.*?```")

func readDiscord(r *http.Request, body []byte) (shown string, err error) {
	var m struct {
		Embeds []struct {
			Title, URL, Description string
			Color                   int
			Timestamp               time.Time
		}
		Mentions struct{ Parse *[]string } `json:"allowed_mentions"`
	}
	err = errors.Join(decodeStrictly(r, body, &m), refuse(r.URL.Query().Get("wait") != "true", "a dropped message would go unnoticed"))
	err = errors.Join(err, refuse(len(m.Embeds) < 1 || len(m.Embeds) > 10, "not 1 to 10 embeds"),
		refuse(m.Mentions.Parse == nil || len(*m.Mentions.Parse) > 0, "it may mention someone"))
	var links string
	for _, e := range m.Embeds {
		shown, links = shown+e.Title+"\n"+e.Description, links+e.URL
		err = errors.Join(err, within("the title", e.Title, 1, 256), within("the description", e.Description, 0, 4096), within("the URL", e.URL, 0, 2048),
			refuse(strings.ContainsAny(fenced.ReplaceAllString(e.Description, ""), "@<[`"), "markup outside a code block"))
	}
	return shown + links, errors.Join(err, within("the message", shown, 1, 6000))
}

var slackMention = regexp.MustCompile(`<[!@#]`)

func readSlack(r *http.Request, body []byte) (shown string, err error) {
	var m struct {
		Text   string
		Unfurl bool `json:"unfurl_links"`
		Blocks []struct {
			Type string
			Text struct {
				Type, Text string
				Verbatim   bool
			}
		}
	}
	err = decodeStrictly(r, body, &m)
	err = errors.Join(err, within("the text", m.Text, 1, 4000), refuse(len(m.Blocks) > 50, "over 50 blocks"), refuse(strings.ContainsAny(m.Text, "@<"), "the text may mention someone"))
	for _, b := range m.Blocks {
		shown += b.Text.Text + "\n"
		err = errors.Join(err, within("a "+b.Type, b.Text.Text, 1, map[string]int{"header": 150, "section": 3000}[b.Type]),
			refuse(b.Type == "header" && (b.Text.Type != "plain_text" || b.Text.Verbatim), "a header that is not plain"),
			refuse(b.Text.Type == "mrkdwn" && (!b.Text.Verbatim || slackMention.MatchString(b.Text.Text)), "a block may mention someone"))
	}
	return shown, errors.Join(err, within("all blocks", shown, 1, 12_000))
}

// channel is a service on the loopback interface, and a webhook to it whose waits take no time.
type channel struct {
	Webhook
	mu       sync.Mutex
	requests int
	messages []string
	waits    []time.Duration
}

// newChannel answers the first requests with the given handlers, and the rest as the service would.
func newChannel(t *testing.T, service Service, first ...http.HandlerFunc) *channel {
	c := &channel{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.mu.Lock()
		defer c.mu.Unlock()
		body, _ := io.ReadAll(r.Body)
		c.requests++
		if c.requests <= len(first) {
			first[c.requests-1](w, r)
		} else if shown, err := readers[service.Name](r, body); err != nil || r.URL.Query().Get("thread_id") != "7" {
			http.Error(w, fmt.Sprint(r.URL.RawQuery, err), http.StatusBadRequest)
		} else {
			c.messages = append(c.messages, shown)
		}
	}))
	t.Cleanup(server.Close)
	c.Webhook = Webhook{service, server.URL + "/hooks/" + token + "?thread_id=7", func(_ context.Context, d time.Duration) error {
		c.waits = append(c.waits, d)
		return nil
	}}
	return c
}

func (c *channel) heard() (requests int, messages []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.requests, c.messages
}
