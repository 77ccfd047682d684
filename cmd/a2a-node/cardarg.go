package main

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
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
	return card, inputName(argument), suggestScheme(argument, err)
}

// suggestScheme adds the fix to the failure to read HOST:PORT[/PATH] as a file.
func suggestScheme(argument string, err error) error {
	if u, parseErr := url.Parse("//" + argument); parseErr != nil || u.Port() == "" || !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return fmt.Errorf("%w\n  if that is an agent's address, add a scheme: start it with https:// or http://", err)
}
