//go:build linux

package process

import (
	"context"
	"errors"
)

// Run runs a program until it exits or ctx ends, and returns the end of what it
// printed. Any exit status but 0 is an error. Nothing that it started outlives it.
func Run(ctx context.Context, cfg Config) (output string, err error) {
	p, err := Start(cfg)
	if err != nil {
		return "", err
	}
	select {
	case <-p.Done():
		if p.Exit() != describe(0) {
			err = errors.New(p.Exit())
		}
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	output = p.Output()
	return output, errors.Join(err, p.Stop())
}
