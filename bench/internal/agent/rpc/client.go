package rpc

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
)

// Client makes calls over one link. It is safe for concurrent use.
type Client struct {
	out *json.Encoder
	// sending has room for one value, which whoever writes to out puts there.
	sending chan struct{}
	lastID  atomic.Uint64
	// waiting holds a channel for the response to each open call, by its ID.
	waiting sync.Map
	// alive ends when the link does, with the reason as its cause.
	alive context.Context
	fail  context.CancelCauseFunc
}

// NewClient reads responses until link fails or is closed.
func NewClient(link io.ReadWriter) *Client {
	c := &Client{out: json.NewEncoder(link), sending: make(chan struct{}, 1)}
	c.alive, c.fail = context.WithCancelCause(context.Background())
	go func() {
		c.fail(receive(link, maxMessage, func(r response) error {
			if caller, found := c.waiting.LoadAndDelete(r.ID); found {
				caller.(chan response) <- r
			}
			return nil
		}))
	}()
	return c
}

// Call waits for the reply. If ctx ends or the method's timeout passes first, it cancels the handler and returns at once.
func (m Method[Args, Reply]) Call(ctx context.Context, c *Client, args Args) (reply Reply, _ error) {
	params, err := json.Marshal(args)
	if err != nil {
		return reply, err
	}
	open, cancel := context.WithTimeout(ctx, m.Timeout)
	defer cancel()
	id, responses := c.lastID.Add(1), make(chan response, 1)
	c.waiting.Store(id, responses)
	// Sending blocks while the agent does not read.
	go func() {
		sent := c.send(open, request{ID: id, Method: m.Name, Params: [1]json.RawMessage{params}})
		<-open.Done()
		if _, unanswered := c.waiting.LoadAndDelete(id); sent && unanswered {
			c.send(c.alive, request{ID: id, Cancel: true})
		}
	}()
	var r response
	select {
	case r = <-responses:
	case <-open.Done():
		return reply, cmp.Or(ctx.Err(), errors.New("the agent does not answer"))
	case <-c.alive.Done():
		if len(responses) == 0 {
			return reply, fmt.Errorf("the agent is gone: %w", context.Cause(c.alive))
		}
		r = <-responses
	}
	if r.Error != "" {
		return reply, r.Error
	}
	if err := json.Unmarshal(r.Result, &reply); err != nil {
		return *new(Reply), fmt.Errorf("read the agent's reply: %w", err)
	}
	return reply, nil
}

// send writes a request, unless ctx ends before its turn comes.
func (c *Client) send(ctx context.Context, r request) (sent bool) {
	select {
	case c.sending <- struct{}{}:
		defer func() { <-c.sending }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return false
	}
	if err := c.out.Encode(r); err != nil {
		c.fail(err)
	}
	return true
}
