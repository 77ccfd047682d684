package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/signing/jws"
)

func newVerifyCommand() *cobra.Command {
	var jwks string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "verify FILE|URL --jwks FILE",
		Short: "Check a card's signature against its author's keys",
		Long: `Check that one of the keys in --jwks signed a card, and say what the signature
leaves out. It fails if that includes an endpoint. Keys that the card itself
points to are never fetched or used.

FILE may be - for stdin. URL is an agent's base URL, or its card's.`,
		Example: `  a2a-node verify signed.json --jwks jwks.json
  a2a-node verify https://partner.example --jwks partner.jwks.json --json`,
		Args: arguments("FILE or URL"),
		RunE: func(cmd *cobra.Command, args []string) error {
			verdict, err := verifyCard(cmd, args[0], jwks)
			if err != nil {
				return err
			}
			return printVerdict(cmd.OutOrStdout(), verdict, asJSON)
		},
	}
	cmd.Flags().StringVar(&jwks, "jwks", "", "trust the public keys in `FILE` (required)")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func verifyCard(cmd *cobra.Command, argument, jwks string) (jws.Verdict, error) {
	if jwks == "" || strings.Contains(jwks, "://") {
		return jws.Verdict{}, usagef("verify needs --jwks FILE: save the public keys of the card's author to one")
	}
	keys, err := jws.LoadKeySet(jwks)
	if err != nil {
		return jws.Verdict{}, err
	}
	card, origin, err := readCardArgument(cmd, argument)
	if err != nil {
		return jws.Verdict{}, err
	}
	verdict, err := keys.VerifyCard(card)
	if err != nil {
		return jws.Verdict{}, fmt.Errorf("%s does not verify: %w", origin, err)
	}
	return verdict, nil
}

func printVerdict(w io.Writer, verdict jws.Verdict, asJSON bool) error {
	if asJSON {
		return printValue(w, verdict, jsontext.WithIndent("  "))
	}
	makers := map[agentcard.Form]string{
		agentcard.FormA:        "the whole card",
		agentcard.FormSpec:     "as in section 8.4.1 of A2A 1.0",
		agentcard.FormB:        "as the JavaScript and Python SDKs sign",
		agentcard.FormPython:   "as the Python SDK signed before 1.1.4",
		agentcard.FormPython03: "as the Python SDK 0.3 signs",
	}
	t := newTable("Signed by", fmt.Sprintf("%s (%s)", verdict.KeyID, verdict.Algorithm))
	t.add("Payload", fmt.Sprintf("%s, %s", verdict.Form, makers[verdict.Form]))
	t.add("Unsigned", cmp.Or(strings.Join(verdict.Unsigned, ", "), "nothing"))
	return printTables(w, t)
}
