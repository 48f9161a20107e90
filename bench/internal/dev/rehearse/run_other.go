//go:build !linux

package main

import (
	"context"
	"errors"
	"io"
)

func run(context.Context, io.Writer, io.Writer, []string) error {
	return errors.New("the test fleet needs Linux")
}
