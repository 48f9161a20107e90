//go:build !linux

package main

import "log"

func main() { log.Fatal("targets run on Linux") }
