package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/internal/preflight"
)

func printReport(w io.Writer, report *preflight.Report, asJSON bool) error {
	if asJSON {
		return printValue(w, report, jsontext.AllowInvalidUTF8(true))
	}
	var b strings.Builder
	if report.SHA256 != "" {
		fmt.Fprintf(&b, "card_sha256=%s\n", report.SHA256)
	}
	writeFindings(&b, report.Findings)
	for _, card := range report.Cards {
		if len(report.Cards) > 1 {
			fmt.Fprintf(&b, "\ncard=%s\n", card.Path)
		}
		writeCheckedCard(&b, card, card.OK && (report.OK || len(report.Cards) > 1))
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func writeCheckedCard(b *strings.Builder, card *preflight.Card, passes bool) {
	if card.Name != "" {
		fmt.Fprintf(b, "name=%s\n", printable(card.Name))
	}
	if card.Digest != "" {
		fmt.Fprintf(b, "digest=%s\n", card.Digest)
	}
	for _, in := range card.Interfaces {
		fmt.Fprintf(b, "interface=%s %s %s\n", printable(in.Binding), printable(in.ProtocolVersion), printable(in.URL))
	}
	writeFindings(b, card.Findings)
	if passes {
		b.WriteString("verdict=pass\n")
	} else {
		b.WriteString("verdict=fail\n")
	}
}

func writeFindings(b *strings.Builder, findings []agentcard.Finding) {
	for _, f := range findings {
		fmt.Fprintf(b, "%s %s at %s: %s\n  fix: %s\n", f.Severity, f.Rule, printable(f.Path), printable(f.Message), printable(f.Fix))
	}
}
