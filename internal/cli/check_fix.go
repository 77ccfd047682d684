package cli

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/internal/preflight"
)

// fixCards prints the clean form of what report was made of. Its verdict is on
// that form, so it tells what is left for the author to do.
func fixCards(cmd *cobra.Command, report *preflight.Report, dev bool) error {
	clean, err := cleanCards(cmd, report)
	if err != nil {
		printFindings(cmd, report)
		return fmt.Errorf("cannot fix %s until its errors are corrected", report.Source)
	}
	if _, err := guardTerminal(cmd.OutOrStdout()).Write(clean); err != nil {
		return err
	}
	left := preflight.Check("the fixed card", clean, dev)
	left.Findings, left.OK = report.Findings, left.OK && len(report.Findings) == 0
	printFindings(cmd, left)
	return reportOutcome(cmd, left)
}

func cleanCards(cmd *cobra.Command, report *preflight.Report) ([]byte, error) {
	cards, err := agentcard.ReadAll(report.Data)
	if err != nil {
		return nil, err
	}
	var texts [][]byte
	var notes strings.Builder
	for i, card := range cards {
		text, changes, err := card.Clean()
		if err != nil {
			return nil, err
		}
		for _, change := range changes {
			fmt.Fprintf(&notes, "changed %s: %s\n", printable(report.Cards[i].Path+change.Path), printable(change.What))
		}
		texts = append(texts, text)
	}
	cmd.PrintErr(notes.String())
	if len(texts) == 1 && report.Cards[0].Path == "$" {
		return append(texts[0], '\n'), nil
	}
	list := jsontext.Value(fmt.Appendf(nil, "[%s]", bytes.Join(texts, []byte(","))))
	err = list.Indent(jsontext.WithIndent("  "))
	return append(list, '\n'), err
}

func printFindings(cmd *cobra.Command, report *preflight.Report) {
	var b strings.Builder
	writeFindings(&b, report.Findings)
	for _, card := range report.Cards {
		writeFindings(&b, card.Findings)
	}
	cmd.PrintErr(b.String())
}
