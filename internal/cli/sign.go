package cli

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/signing/ca"
	"github.com/a2a-node/a2a-node/signing/jws"
)

type signOptions struct{ key, keyID, jwksOut string }

func newSignCommand() *cobra.Command {
	var o signOptions
	cmd := &cobra.Command{
		Use:   "sign FILE|- --key REF",
		Short: "Sign a card for readers outside the fleet",
		Long: `Print a card with signatures that the A2A SDKs and "a2a-node verify" accept.
Earlier signatures by the same key are replaced; the rest of the card stays as
it is. Cards that a node publishes need none of this: the node signs them.

REF is a PEM file with a private key, such as a credential, or a sigstore KMS
reference. A key's password is asked for, or read from ` + passwordVariable + `.`,
		Example: `  a2a-node sign card.json --key payments.pem --jwks-out jwks.json > signed.json
  a2a-node sign card.json --key awskms:///alias/cards --key-id cards-1 > signed.json`,
		Args: arguments("FILE, or - for stdin"),
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd, args[0]) },
	}
	cmd.Flags().StringVar(&o.key, "key", "", "sign with the key at `REF` (required)")
	cmd.Flags().StringVar(&o.keyID, "key-id", "", "name the key `ID` in signatures (default: its SHA-256)")
	cmd.Flags().StringVar(&o.jwksOut, "jwks-out", "", "write the public key to `FILE`, for those who verify")
	cmd.Flags().Bool("json", false, "accepted for scripts; a card is always JSON")
	return cmd
}

func (o signOptions) run(cmd *cobra.Command, path string) error {
	switch {
	case o.key == "":
		return usagef("sign needs --key: a credential, another PEM file with a private key, or a KMS reference")
	case strings.Contains(path, "://"):
		return usagef("sign takes a file, and not a URL: save the card, and read it before you sign it")
	}
	card, origin, err := readCardArgument(cmd, path)
	if err != nil {
		return err
	}
	if _, err := agentcard.Read(card); err != nil {
		return fmt.Errorf("cannot sign %s: %w", origin, err)
	}
	author, err := o.openAuthor(cmd)
	if err != nil {
		return err
	}
	signed, err := author.SignCard(card)
	if err != nil {
		return fmt.Errorf("%s: %w", origin, err)
	}
	if o.jwksOut != "" {
		if err := author.WriteJWKS(o.jwksOut); err != nil {
			return err
		}
	}
	if gap, err := agentcard.FormB.Gap(signed); err == nil && len(gap.Endpoints) > 0 {
		cmd.PrintErrf("note: the JavaScript and Python SDKs will refuse this signature, as they cannot check the endpoint %.200q\n"+
			"  list it in \"supportedInterfaces\", as \"a2a-node check --fix\" does, and sign again\n", gap.Endpoints[0])
	}
	return printSigned(cmd, signed)
}

func (o signOptions) openAuthor(cmd *cobra.Command) (*jws.Author, error) {
	signer, err := ca.OpenSigner(cmd.Context(), o.key, keyPassword(cmd))
	if err != nil {
		return nil, err
	}
	return jws.NewAuthor(signer, o.keyID)
}

// printSigned indents a card, unless that would take it past a node's limit.
func printSigned(cmd *cobra.Command, card jsontext.Value) error {
	if indented := card.Clone(); indented.Indent(jsontext.WithIndent("  ")) == nil && len(indented) < agentcard.MaxSize {
		card = indented
	}
	_, err := fmt.Fprintf(guardTerminal(cmd.OutOrStdout()), "%s\n", card)
	return err
}
