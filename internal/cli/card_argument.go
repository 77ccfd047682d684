package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/client"
	"github.com/a2a-node/a2a-node/internal/fetch"
	"github.com/a2a-node/a2a-node/internal/source"
)

// readCardArgument reads the card that a FILE|URL argument names, where "-" is
// stdin. The origin names it for a message, without a URL's secrets.
func readCardArgument(cmd *cobra.Command, argument string) (card []byte, origin string, err error) {
	if !isURLArgument(argument) {
		card, err = readCards(argument, cmd.InOrStdin())
		return card, inputName(argument), suggestScheme(argument, err)
	}
	spec, client, err := openURLArgument(cmd, argument)
	if err != nil {
		return nil, "", err
	}
	defer client.Close()
	got, err := fetch.NewCardFetcher(client).Fetch(cmd.Context(), spec.FetchTimeout())
	if err != nil {
		return nil, "", fmt.Errorf("cannot fetch the card: %w", client.Explain(err))
	}
	origin = fetch.Redact(got.URL)
	if spec.JWKS != "" {
		if err := spec.CheckAuthor(got.Body); err != nil {
			return nil, "", fmt.Errorf("%s: %w", origin, err)
		}
	}
	return got.Body, origin, nil
}

func isURLArgument(argument string) bool { return strings.Contains(argument, "://") }

// openURLArgument reads a URL with the options that may follow it in --card.
func openURLArgument(cmd *cobra.Command, argument string) (source.Spec, *fetch.Client, error) {
	spec, err := source.ParseSpec(argument)
	if err != nil {
		return source.Spec{}, nil, usageError{err}
	}
	if !isURLArgument(spec.Location) {
		return source.Spec{}, nil, usagef("%s takes options only after a URL; give the file alone", cmd.Name())
	}
	if spec.Name != "" || spec.PublicURL != "" || spec.Endpoint != "" || spec.Health != "" {
		cmd.PrintErrf("warning: %s takes the card as its agent serves it, so name=, public-url=, endpoint= and health= do nothing here\n", cmd.Name())
	}
	if allowed, err := cmd.Flags().GetBool("allow-secrets"); err == nil && allowed {
		spec.AllowSecrets = true
	}
	client, err := spec.Client()
	return spec, client, err
}

// suggestScheme adds the fix to the failure to read HOST:PORT[/PATH] as a file.
// It names neither options nor what comes after them, which may be secret.
func suggestScheme(argument string, err error) error {
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	const fix = "\n  if that is an agent's address, add a scheme: start it with https:// or http://"
	if location, _, hasOptions := strings.Cut(argument, ";"); hasOptions {
		return fmt.Errorf("cannot read the card: %s is not a URL, and only a URL takes options%s", location, fix)
	}
	if u, parseErr := url.Parse("//" + argument); parseErr != nil || u.Port() == "" {
		return err
	}
	return fmt.Errorf("%w%s", err, fix)
}

// readCards reads at most one byte over the limit, which the client then refuses.
func readCards(path string, stdin io.Reader) ([]byte, error) {
	if strings.Contains(path, "://") {
		return nil, usagef("publish takes a file, and not a URL\n  to follow a URL, give it to the node: a2a-node run --card URL")
	}
	input, err := openInput(path, stdin)
	if err != nil {
		return nil, fmt.Errorf("cannot read the card: %w", err)
	}
	defer input.Close()
	cards, err := io.ReadAll(io.LimitReader(input, client.MaxPublishSize+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read the card: %w", err)
	}
	return cards, nil
}
