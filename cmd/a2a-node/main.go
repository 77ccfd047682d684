// Command a2a-node runs a node, and talks to one.
package main

import (
	"os"

	"github.com/a2a-node/a2a-node/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
