package main

import (
	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/signing"
)

// openAuthority opens the fleet in dir with its root key.
func openAuthority(_ *cobra.Command, dir string) (*signing.Authority, error) {
	return signing.OpenAuthority(dir)
}
