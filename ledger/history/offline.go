package history

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/a2a-node/a2a-node/agentcard/secret"
	"github.com/a2a-node/a2a-node/internal/parallel"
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
	if err := readEntries(lines, verifier); err != nil {
		return nil, err
	}
	return verifier.Finish()
}

func readHeader(lines *lineReader, fleet *signing.Fleet, current []*peerv1.Entry) (*Verifier, error) {
	const advice = "\n  make one with `a2a-node audit --json`, and keep its lines as they are"
	first, err := lines.next()
	if errors.Is(err, io.EOF) {
		return nil, errors.New("it is empty, and not an export of a history" + advice)
	} else if err != nil {
		return nil, err
	}
	var h header
	if version := formatOf(first.text); strings.HasPrefix(version, formatPrefix) && version != exportFormat {
		return nil, fmt.Errorf("it has format %.40q, and this version reads format %q\n  run the version that wrote it", version, exportFormat)
	}
	if err := json.Unmarshal(first.text, &h, json.RejectUnknownMembers(true)); err != nil || h.Format != exportFormat {
		return nil, first.blame(fmt.Errorf("it is not the first line of an export in the format %q"+advice, exportFormat))
	}
	switch theirs, err := signing.ParseFleet(h.Root); {
	case err != nil:
		return nil, first.blame(err)
	case theirs.ID() != fleet.ID():
		return nil, fmt.Errorf("it is the history of fleet %q with root %.12s, and the trusted root is %.12s, of fleet %q", theirs.Name(), theirs.ID(), fleet.ID(), fleet.Name())
	case h.Fleet != fleet.Name():
		return nil, first.blame(fmt.Errorf("it names fleet %.80q, and its root is that of %q", h.Fleet, fleet.Name()))
	case h.Agent != "":
		return nil, fmt.Errorf("it holds only the entries of %.200q, so its chain cannot be checked\n  export the whole history with `a2a-node audit --json`", h.Agent)
	}
	anchors := make([]*peerv1.Entry, len(h.Anchors))
	for i, anchor := range h.Anchors {
		anchors[i] = anchor.entry()
	}
	verifier, err := NewVerifier(fleet, append(anchors, current...))
	return verifier, first.blame(err)
}

// formatOf reads only the member that every format's first line has.
func formatOf(text []byte) string {
	var h struct {
		Format string `json:"format"`
	}
	_ = json.Unmarshal(text, &h) // A line that has none is refused as a whole.
	return h.Format
}

// An object is a JSON object whose members have not been decoded.
type object map[string]jsontext.Value

// A readLine is a line that follows the header, with all that it shows by itself.
type readLine struct {
	line
	members object
	entry   Checked
	// damage is why it is no object, and badProof why it has no entry.
	damage, badProof error
}

func (l line) read(fleet *signing.Fleet) readLine {
	r := readLine{line: l}
	r.damage = json.Unmarshal(l.text, &r.members)
	var p proof
	if r.badProof = json.Unmarshal(r.members["proof"], &p, json.RejectUnknownMembers(true)); r.badProof == nil {
		r.entry = Check(fleet, p.entry())
	}
	delete(r.members, "proof")
	return r
}

// readEntries reads all that follows the header.
func readEntries(lines *lineReader, verifier *Verifier) error {
	narrator, hasEnded := NewNarrator(verifier.fleet), false
	sizeOf, read := func(l line) int { return len(l.text) }, func(l line) readLine { return l.read(verifier.fleet) }
	for l, err := range parallel.Map(lines.rest, sizeOf, read) {
		switch {
		case err != nil:
			return err
		case hasEnded:
			err = errors.New("there is more after the export's last line; keep each export in a file of its own")
		case l.damage != nil:
			err = fmt.Errorf("what follows entry %d is damaged or cut short: %w", verifier.entries, l.damage)
		case l.members["end"] != nil:
			hasEnded, err = true, checkTrailer(l.text, verifier)
		default:
			err = checkLine(l, verifier, narrator)
		}
		if err != nil {
			return l.blame(err)
		}
	}
	if !hasEnded {
		return fmt.Errorf("the export is cut short: it ends after entry %d, without its last line", verifier.entries)
	}
	return nil
}

func checkTrailer(text []byte, verifier *Verifier) error {
	var t trailer
	switch err := json.Unmarshal(text, &t, json.RejectUnknownMembers(true)); {
	case err != nil:
		return err
	case t.End.Entries > verifier.entries:
		return fmt.Errorf("the export is cut short: it ends at entry %d, and its last line counts %d", verifier.entries, t.End.Entries)
	case t.End != ending{Entries: verifier.entries, Head: hex.EncodeToString(verifier.hash)}:
		return fmt.Errorf("it does not name entry %d, which is the last", verifier.entries)
	}
	return nil
}

func checkLine(l readLine, verifier *Verifier, narrator *Narrator) error {
	if l.badProof != nil {
		return fmt.Errorf("the proof of entry %d is missing or damaged: %w", verifier.entries+1, l.badProof)
	}
	if err := verifier.Add(l.entry); err != nil {
		return err
	}
	event, err := narrator.Narrate(l.entry)
	if err != nil {
		return err
	}
	var proven object
	text, err := json.Marshal(event)
	if err == nil {
		err = json.Unmarshal(text, &proven)
	}
	if err == nil {
		err = agree("", l.members, proven)
	}
	if err != nil {
		return fmt.Errorf("entry %d was changed: %w", l.entry.GetIndex(), err)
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
