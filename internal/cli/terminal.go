package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"
)

// unprintable reports whether r can steer a terminal, start a line or reorder
// the text around it.
func unprintable(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// printable returns untrusted text as one harmless line. It writes escapes as
// JSON does, so inside a JSON string the value stays the same.
func printable(text string) string { return escape(text, unprintable) }

// printableText is printable for prose that may come in pieces: it keeps lines and tabs.
func printableText(text string) string {
	return escape(strings.ReplaceAll(text, "\r\n", "\n"), func(r rune) bool { return r != '\n' && r != '\t' && unprintable(r) })
}

func escape(text string, needsEscape func(rune) bool) string {
	var b strings.Builder
	for _, r := range text {
		if needsEscape(r) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r) // Invalid UTF-8 arrives here as U+FFFD.
		}
	}
	return b.String()
}

// printableLines is printable for a message of several lines. It indents all
// but the first, so that none can pass for a message of its own.
func printableLines(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	for i, line := range lines {
		if i > 0 && line != "" && !strings.HasPrefix(line, "  ") {
			line = "  " + strings.TrimLeft(line, " \t")
		}
		lines[i] = printable(line)
	}
	return strings.Join(lines, "\n")
}

// printableDocument is printable for a file: it keeps the layout.
func printableDocument(text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		b.WriteString(printable(strings.ReplaceAll(line, "\t", "    ")))
		b.WriteByte('\n')
	}
	return b.String()
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// guardTerminal returns a writer for whole lines and documents. A file or a
// pipe gets their exact bytes, and a terminal their printable form.
func guardTerminal(w io.Writer) io.Writer {
	if isTerminal(w) {
		return documentWriter{w}
	}
	return w
}

type documentWriter struct{ terminal io.Writer }

func (w documentWriter) Write(document []byte) (int, error) {
	if _, err := io.WriteString(w.terminal, printableDocument(string(document))); err != nil {
		return 0, err
	}
	return len(document), nil
}

func isTerminalInput(in io.Reader) bool {
	file, ok := in.(*os.File)
	return ok && isTerminal(file)
}
