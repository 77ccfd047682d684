// Command a2a-node runs a node, and talks to one.
//
// It only parses flags and prints. Data goes to stdout and all else to stderr,
// and no text from a card, a peer or a node reaches a terminal unescaped.
package main

import (
	"context"
	"os"
)

func main() {
	os.Exit(execute(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
