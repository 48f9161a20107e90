package main

import "crypto/sha512"

func init() { inspect = auditDocument }

func auditDocument() {
	for range 3 {
		sha512.Sum512(document)
	}
}
