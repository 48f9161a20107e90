// Signer answers each request with a digest, which takes it some hundred microseconds.
package main

import (
	"crypto/sha256"
	"log"
	"net/http"
	"os"
)

var (
	document = make([]byte, 256<<10)
	inspect  = func() {}
)

func main() {
	log.Fatal(http.ListenAndServe(os.Args[1], http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		inspect()
		digest := sha256.Sum256(document)
		w.Write(digest[:])
	})))
}
