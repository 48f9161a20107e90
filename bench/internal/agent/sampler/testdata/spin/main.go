// Spin talks as spin.c does, and uses CPU time in a function that is inlined.
package main

import (
	"fmt"
	"io"
	"os"
)

func small(x int) int {
	for range 1000 {
		x = x*x + 1
	}
	return x
}

//go:noinline
func work[T any]() {
	var x int
	for range 200_000 {
		x = small(x)
	}
	fmt.Println(x)
}

func main() {
	fmt.Println(os.Getpid())
	fmt.Scanln()
	work[string]()
	io.Copy(io.Discard, os.Stdin)
}
