package history

import (
	"bufio"
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/a2a-node/a2a-node/agentcard/secret"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/signing"
)

// VerifyExport checks an export as a [Verifier] does a history, and that every
// readable field says what the proofs do. The root in the export is not trusted:
// it must be that of fleet.
//
// An export proves the history up to its own last checkpoint. To show that it is
// still the whole history, pass the anchors that a node has now.
func VerifyExport(r io.Reader, fleet *signing.Fleet, current ...*peerv1.Entry) (*Report, error) {
	lines := newLineReader(r)
	verifier, err := readHeader(lines, fleet, current)
	if err != nil {
		return nil, err
	}
	end, err := readEntries(lines, verifier)
	if err != nil {
		return nil, err
	}
	switch {
	case end.Entries > verifier.entries:
		return nil, fmt.Errorf("the export is cut short: it ends at entry %d, and its last line counts %d", verifier.entries, end.Entries)
	case end != ending{Entries: verifier.entries, Head: hex.EncodeToString(verifier.hash)}:
		return nil, lines.blame(fmt.Errorf("it does not name entry %d, which is the last", verifier.entries))
	}
	if _, err := lines.next(); !errors.Is(err, io.EOF) {
		return nil, lines.blame(errors.New("there is more after the export's last line; keep each export in a file of its own"))
	}
	return verifier.Finish()
}

func readHeader(lines *lineReader, fleet *signing.Fleet, current []*peerv1.Entry) (*Verifier, error) {
	const advice = "\n  make one with `a2a-node audit --json`, and keep its lines as they are"
	line, err := lines.next()
	if errors.Is(err, io.EOF) {
		return nil, errors.New("it is empty, and not an export of a history" + advice)
	} else if err != nil {
		return nil, err
	}
	var h header
	if version := formatOf(line); strings.HasPrefix(version, formatPrefix) && version != exportFormat {
		return nil, fmt.Errorf("it has format %.40q, and this version reads format %q\n  run the version that wrote it", version, exportFormat)
	}
	if err := json.Unmarshal(line, &h, json.RejectUnknownMembers(true)); err != nil || h.Format != exportFormat {
		return nil, lines.blame(fmt.Errorf("it is not the first line of an export in the format %q"+advice, exportFormat))
	}
	switch theirs, err := signing.ParseFleet(h.Root); {
	case err != nil:
		return nil, lines.blame(err)
	case theirs.ID() != fleet.ID():
		return nil, fmt.Errorf("it is the history of fleet %q with root %.12s, and the trusted root is %.12s, of fleet %q", theirs.Name(), theirs.ID(), fleet.ID(), fleet.Name())
	case h.Fleet != fleet.Name():
		return nil, lines.blame(fmt.Errorf("it names fleet %.80q, and its root is that of %q", h.Fleet, fleet.Name()))
	case h.Agent != "":
		return nil, fmt.Errorf("it holds only the entries of %.200q, so its chain cannot be checked\n  export the whole history with `a2a-node audit --json`", h.Agent)
	}
	anchors := make([]*peerv1.Entry, len(h.Anchors))
	for i, anchor := range h.Anchors {
		anchors[i] = anchor.entry()
	}
	verifier, err := NewVerifier(fleet, append(anchors, current...))
	return verifier, lines.blame(err)
}

// formatOf reads only the member that every format's first line has.
func formatOf(line []byte) string {
	var h struct {
		Format string `json:"format"`
	}
	_ = json.Unmarshal(line, &h) // A line that has none is refused as a whole.
	return h.Format
}

// readEntries reads up to and including the trailer.
func readEntries(lines *lineReader, verifier *Verifier) (ending, error) {
	narrator := NewNarrator(verifier.fleet)
	for {
		line, err := lines.next()
		if errors.Is(err, io.EOF) {
			return ending{}, fmt.Errorf("the export is cut short: it ends after entry %d, without its last line", verifier.entries)
		} else if err != nil {
			return ending{}, err
		}
		var members object
		if err := json.Unmarshal(line, &members); err != nil {
			return ending{}, lines.blame(fmt.Errorf("what follows entry %d is damaged or cut short: %w", verifier.entries, err))
		}
		if members["end"] != nil {
			var t trailer
			err := json.Unmarshal(line, &t, json.RejectUnknownMembers(true))
			return t.End, lines.blame(err)
		}
		if err := checkLine(members, verifier, narrator); err != nil {
			return ending{}, lines.blame(err)
		}
	}
}

// An object is a JSON object whose members have not been decoded.
type object map[string]jsontext.Value

func checkLine(members object, verifier *Verifier, narrator *Narrator) error {
	var p proof
	if err := json.Unmarshal(members["proof"], &p, json.RejectUnknownMembers(true)); err != nil {
		return fmt.Errorf("the proof of entry %d is missing or damaged: %w", verifier.entries+1, err)
	}
	delete(members, "proof")
	entry := p.entry()
	record, err := verifier.add(entry)
	if err != nil {
		return err
	}
	event, err := narrator.narrate(entry, record)
	if err != nil {
		return err
	}
	var proven object
	text, err := json.Marshal(event)
	if err == nil {
		err = json.Unmarshal(text, &proven)
	}
	if err == nil {
		err = agree("", members, proven)
	}
	if err != nil {
		return fmt.Errorf("entry %d was changed: %w", p.Index, err)
	}
	return nil
}

// agree names the first member in which two objects differ by more than spelling.
func agree(path string, written, proven object) error {
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(proven)), slices.Sorted(maps.Keys(written))) {
		got, want := canonical(written[name]), canonical(proven[name])
		if got == want {
			continue
		}
		var gotMembers, wantMembers object
		if json.Unmarshal(written[name], &gotMembers) == nil && json.Unmarshal(proven[name], &wantMembers) == nil {
			if err := agree(path+name+".", gotMembers, wantMembers); err != nil {
				return err
			}
		}
		return fmt.Errorf("its %.80q reads %.200s, and by its proof is %.200s", path+name, secret.Redact(got), secret.Redact(want))
	}
	return nil
}

func canonical(value jsontext.Value) string {
	if value == nil {
		return "nothing"
	}
	value = value.Clone()
	_ = value.Canonicalize() // What cannot be made canonical is compared as it is.
	return string(value)
}

// A lineReader reads the lines that are not blank, however the file was saved.
type lineReader struct {
	scanner *bufio.Scanner
	number  int
}

func newLineReader(r io.Reader) *lineReader {
	scanner := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(nil, maxLineSize)
	return &lineReader{scanner: scanner}
}

func (l *lineReader) next() ([]byte, error) {
	for l.number++; l.scanner.Scan(); l.number++ {
		if line := bytes.TrimSpace(l.scanner.Bytes()); len(line) > 0 {
			return line, nil
		}
	}
	switch err := l.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, l.blame(fmt.Errorf("it is over the limit of %d MiB", maxLineSize>>20))
	case err != nil:
		return nil, err
	}
	return nil, io.EOF
}

// blame adds the number of the last line read to an error, if there is one.
func (l *lineReader) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("line %d: %w", l.number, err)
}
