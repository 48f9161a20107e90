//go:build !linux

package agent

import (
	"context"
	"errors"
	"io"
)

// Serve refuses: an agent needs epoll and cgroups.
func Serve(context.Context, []string, io.Reader, io.Writer) error {
	return errors.New("the agent runs only on Linux")
}
