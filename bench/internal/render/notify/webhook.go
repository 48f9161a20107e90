package notify

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store/scrub"
	"github.com/rampbench/terraform-provider-bench/bench/report"
)

const (
	attempts       = 4
	attemptTimeout = 15 * time.Second
	// patience bounds the sum of the waits between attempts.
	patience = 2 * time.Minute
	// shortestToken keeps Hide from taking a path's ordinary words for secrets.
	shortestToken = 16
)

// Webhook is where a service takes messages. Its URL is a secret, which no error holds.
type Webhook struct {
	Service
	address string
	wait    func(context.Context, time.Duration) error
}

// Webhooks returns one for each service whose variable is set.
func Webhooks() (hooks []Webhook) {
	for _, service := range Services() {
		if address := strings.TrimSpace(os.Getenv(service.Variable)); address != "" {
			hooks = append(hooks, Webhook{service, address, sleep})
		}
	}
	return hooks
}

// Hide returns text without the webhook's URL, or the tokens in it.
func (w Webhook) Hide(text string) string {
	for _, secret := range append([]string{w.address}, strings.FieldsFunc(w.address, func(r rune) bool { return strings.ContainsRune("/?&=#", r) })...) {
		if len(secret) >= shortestToken {
			text = strings.ReplaceAll(text, secret, scrub.Hidden)
		}
	}
	return text
}

// Send posts a summary. It tries again after a rate limit, a server's error or
// a lost connection, since a message that comes twice is better than none.
func (w Webhook) Send(ctx context.Context, s report.Summary) error {
	if err := w.deliver(ctx, w.Payload(s)); err != nil {
		// Not wrapped, or the URL would still be within reach.
		return fmt.Errorf("notify %s: %s", w.Name, w.Hide(err.Error()))
	}
	return nil
}

func (w Webhook) deliver(ctx context.Context, payload []byte) error {
	address, isWeb := parseWebURL(w.address)
	if !isWeb {
		return fmt.Errorf("%s is not an http or https URL: set it to the webhook's whole URL", w.Variable)
	}
	query := address.Query()
	maps.Copy(query, w.query)
	address.RawQuery = query.Encode()

	left := patience
	for attempt := 1; ; attempt++ {
		err := w.post(ctx, address.String(), payload)
		refused, answered := errors.AsType[refusal](err)
		pause := cmp.Or(refused.retryAfter, time.Second<<(attempt-1))
		switch {
		case err == nil:
			return nil
		case answered && !refused.temporary():
			return fmt.Errorf("%w; check that %s holds the URL of a webhook that still exists", err, w.Variable)
		case attempt == attempts:
			return fmt.Errorf("gave up after %d attempts: %w", attempts, err)
		case pause > left:
			return fmt.Errorf("gave up, since a wait of %v is too long; send it again later: %w", pause, err)
		}
		left -= pause
		if w.wait(ctx, pause) != nil {
			return fmt.Errorf("interrupted: %w", err)
		}
	}
}

// A followed redirect would turn the POST into a GET, whose success delivers nothing.
var client = http.Client{
	Timeout:       attemptTimeout,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func (w Webhook) post(ctx context.Context, address string, payload []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(payload))
	if err != nil {
		return withoutURL(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "bench")
	response, err := client.Do(request)
	if err != nil {
		return withoutURL(err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 == 2 {
		return nil
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10)) // the status says enough without it
	return refusal{response.StatusCode, w.Hide(string(bytes.TrimSpace(body))), retryAfter(response.Header, body)}
}

func withoutURL(err error) error {
	if withURL, found := errors.AsType[*url.Error](err); found {
		return withURL.Err
	}
	return err
}

// refusal is a reply other than success.
type refusal struct {
	status     int
	body       string
	retryAfter time.Duration
}

func (r refusal) Error() string {
	return fmt.Sprintf("it answered %d %s: %.200q", r.status, http.StatusText(r.status), r.body)
}

func (r refusal) temporary() bool {
	return r.status == http.StatusTooManyRequests || r.status >= http.StatusInternalServerError
}

// retryAfter returns the wait that a reply asks for, or 0. Discord also gives it in the body.
func retryAfter(header http.Header, body []byte) time.Duration {
	text := header.Get("Retry-After")
	if until, err := http.ParseTime(text); err == nil {
		return max(time.Until(until), 0)
	}
	var reply struct {
		Seconds float64 `json:"retry_after"`
	}
	seconds, err := strconv.ParseFloat(text, 64)
	if err != nil && json.Unmarshal(body, &reply) == nil {
		seconds = reply.Seconds
	}
	if seconds > 0 {
		return time.Duration(min(seconds, 1e9) * float64(time.Second))
	}
	return 0
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
