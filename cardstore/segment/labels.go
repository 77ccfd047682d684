package segment

import (
	"encoding/binary"
	"slices"
)

// labelsTerm is where the index of the text keeps the labels. It is the first term, and no word's.
const labelsTerm Term = 0

// Labels are the texts behind the terms of [LabelField], each after its length, in order. They lie
// in the index of the text, so they take no memory while nobody lists them.
type Labels []byte

// LabelField is the field whose values can be listed; see [Doc.Labels].
const LabelField Field = 0

// Cut returns the first label, which is nil if there is none, and the rest.
func (l Labels) Cut() (first []byte, rest Labels) {
	if len(l) == 0 {
		return nil, nil
	}
	length, size := binary.Uvarint(l)
	return l[size:][:length], l[size:][length:]
}

// Append adds a label that follows all the others.
func (l Labels) Append(label string) Labels {
	return append(binary.AppendUvarint(l, uint64(len(label))), label...)
}

// Labels returns those of a segment's rows.
func (t Text) Labels() Labels { return labelsIn(t.Find(labelsTerm)) }

func labelsIn(l List) Labels { return l.data[:l.length] }

// A LabelRef says where one segment has the rows of a label. It is zero if no row has it.
type LabelRef uint32

// FindLabel returns a reference that spares later readers of the label's rows this search.
func (s *Segment) FindLabel(label []byte) LabelRef {
	entries := s.rows.entries()
	if at, found := search(entries, TermOf(LabelField, string(label))); found {
		return LabelRef(listStart(entries, at) + 1)
	}
	return 0
}

// LabelRows returns the rows that have a label, by this segment's reference to it.
func (s *Segment) LabelRows(ref LabelRef) List {
	if ref == 0 {
		return List{}
	}
	return s.rows.listFrom(int(ref - 1))
}

// addLabels comes before any list. It leaves out the labels that no row of a segment has.
func (w *postingsWriter) addLabels(s *Segment, labels []string) {
	slices.Sort(labels)
	var data Labels
	for _, label := range slices.Compact(labels) {
		if s.Find(TermOf(LabelField, label)).Len() > 0 {
			data = data.Append(label)
		}
	}
	if len(data) > 0 {
		w.begin(labelsTerm, len(data), asBytes)
		w.lists = append(w.lists, data...)
	}
}

func appendLabels(labels []string, text Postings) []string {
	for label, rest := labelsIn(text.Find(labelsTerm)).Cut(); label != nil; label, rest = rest.Cut() {
		labels = append(labels, string(label))
	}
	return labels
}
