package history

import (
	"fmt"
	"io"

	"github.com/go-json-experiment/json"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/signing"
)

const (
	formatPrefix = "a2a-node history "
	exportFormat = formatPrefix + "1"
)

// An export is a header, a line for each entry, and a trailer.
type (
	header struct {
		Format string `json:"format"`
		Fleet  string `json:"fleet"`
		// Agent is set if the export holds only that agent's entries.
		Agent   string  `json:"agent,omitzero"`
		Root    []byte  `json:"root"`
		Anchors []proof `json:"anchors"`
	}
	entryLine struct {
		Event `json:",inline"`
		Proof proof `json:"proof"`
	}
	trailer struct {
		End ending `json:"end"`
	}
	ending struct {
		Entries uint64 `json:"entries"`
		Head    string `json:"head"`
	}
)

// A proof is an entry, or an anchor, byte for byte.
type proof struct {
	Index      uint64 `json:"index,omitzero"`
	Previous   []byte `json:"previous,omitempty"`
	RecordedAt int64  `json:"recordedAt,omitzero"`
	Record     []byte `json:"record"`
	Signature  []byte `json:"signature"`
	Chain      []byte `json:"chain,omitempty"`
	Body       []byte `json:"body,omitempty"`
	Withheld   bool   `json:"withheld,omitzero"`
}

func proofOf(e *peerv1.Entry) proof {
	return proof{
		Index: e.GetIndex(), Previous: e.GetPrevious(), RecordedAt: e.GetRecordedAt(),
		Record: e.GetRecord().GetRecord(), Signature: e.GetRecord().GetSignature(), Chain: e.GetChain(), Body: e.GetBody(),
		Withheld: e.GetWithheld(),
	}
}

func (p proof) entry() *peerv1.Entry {
	return &peerv1.Entry{
		Index: p.Index, Previous: p.Previous, RecordedAt: p.RecordedAt,
		Record: &peerv1.SignedRecord{Record: p.Record, Signature: p.Signature}, Chain: p.Chain, Body: p.Body,
		Withheld: p.Withheld,
	}
}

// An Exporter writes a history as JSON Lines, which [VerifyExport] checks with no
// node. Each line is one call of Write.
type Exporter struct {
	w        io.Writer
	narrator *Narrator
	end      ending
	isWhole  bool
}

// NewExporter writes the header. root is the fleet's certificate in DER, and agent
// is empty if the whole history follows.
func NewExporter(w io.Writer, root []byte, anchors []*peerv1.Entry, agent string) (*Exporter, error) {
	fleet, err := signing.ParseFleet(root)
	if err != nil {
		return nil, err
	}
	h := header{Format: exportFormat, Fleet: fleet.Name(), Agent: agent, Root: root}
	for _, anchor := range anchors {
		h.Anchors = append(h.Anchors, proofOf(anchor))
	}
	return &Exporter{w: w, narrator: NewNarrator(fleet), isWhole: agent == ""}, writeLine(w, h)
}

// Add writes the next entry. It leaves a masked card out, since all that an export
// says must follow from its proofs. So a private entry stays sealed too, but in an export of one agent, which nobody verifies.
func (e *Exporter) Add(entry Checked) error {
	proof, told := proofOf(entry.Entry), entry
	told.Entry = proof.entry()
	if !e.isWhole {
		told.Opened = entry.GetOpened()
	}
	event, err := e.narrator.Narrate(told)
	if err != nil {
		return err
	}
	e.end = ending{Entries: e.end.Entries + 1, Head: event.Hash}
	return writeLine(e.w, entryLine{Event: *event, Proof: proof})
}

// Finish writes the trailer, without which an export counts as cut short.
func (e *Exporter) Finish() error { return writeLine(e.w, trailer{e.end}) }

func writeLine[T header | entryLine | trailer](w io.Writer, line T) error {
	text, err := json.Marshal(line)
	if err == nil {
		_, err = w.Write(append(text, '\n'))
	}
	if err != nil {
		return fmt.Errorf("cannot write the export: %w", err)
	}
	return nil
}
