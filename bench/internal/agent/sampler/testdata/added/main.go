// Added talks as spin.c does. Its function added is the one that frame pointers alone would lose.
package main

import (
	"crypto/sha512"
	"fmt"
	"io"
	"os"
	"time"
)

var document = make([]byte, 1<<16)

func frameless(n int)

//go:noinline
func added(mode string) {
	for end := time.Now().Add(300 * time.Millisecond); time.Now().Before(end); {
		switch mode {
		case "sha512":
			sha512.Sum512(document)
		case "frameless":
			frameless(100_000)
		}
	}
}

// nest puts a kilobyte on the stack for each level.
//
//go:noinline
func nest(levels int, mode string) byte {
	var room [1024]byte
	if levels == 0 {
		added(mode)
	} else {
		room[levels] = nest(levels-1, mode)
	}
	return room[len(mode)]
}

func main() {
	fmt.Println(os.Getpid())
	fmt.Scanln()
	if os.Args[2] == "deep" {
		nest(40, os.Args[1])
	} else {
		nest(0, os.Args[1])
	}
	fmt.Println("done")
	io.Copy(io.Discard, os.Stdin)
}
