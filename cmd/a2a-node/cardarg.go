package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/internal/source"
)

// readCardArgument reads the card that a FILE|URL argument names, where "-" is
// stdin. The origin names it for a message, without a URL's secrets.
func readCardArgument(cmd *cobra.Command, argument string) (card []byte, origin string, err error) {
	if strings.Contains(argument, "://") {
		return source.Fetch(cmd.Context(), argument)
	}
	card, err = readCards(argument, cmd.InOrStdin())
	return card, inputName(argument), err
}
