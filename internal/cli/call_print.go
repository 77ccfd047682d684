package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/a2a-node/a2a-node/rpc/agentcall"
)

// A replyPrinter prints an agent's answer on stdout as it comes, and its progress on stderr.
type replyPrinter struct {
	stdout, stderr io.Writer
	isInLine       bool
}

func (p *replyPrinter) listener(asJSON bool) agentcall.Listener {
	if asJSON {
		return agentcall.Listener{Event: p.event}
	}
	return agentcall.Listener{Answer: p.answer, Progress: p.progress}
}

func (p *replyPrinter) event(event a2a.Event) error {
	return json.NewEncoder(guardTerminal(p.stdout)).Encode(a2a.StreamResponse{Event: event})
}

// answer escapes for a pipe too, since one often ends in a terminal. The exact text is in --json.
func (p *replyPrinter) answer(text string) error {
	p.isInLine = !strings.HasSuffix(text, "\n")
	_, err := io.WriteString(p.stdout, printableText(text))
	return err
}

func (p *replyPrinter) progress(text string) error {
	if isTerminal(p.stdout) {
		if err := p.endLine(); err != nil {
			return err
		}
	}
	_, err := fmt.Fprintf(p.stderr, "working: %s\n", printableLines(text))
	return err
}

func (p *replyPrinter) endLine() error {
	if !p.isInLine {
		return nil
	}
	return p.answer("\n")
}
