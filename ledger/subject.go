package ledger

import (
	"bytes"
	"iter"
	"slices"
	"strings"

	"github.com/a2a-node/a2a-node/record"
)

// A subject selects entries. The zero value selects them all.
type subject struct {
	// agents is a public agent, or NAMESPACE/ for all of them.
	agents string
	// reader, if set, adds that namespace's private instances whose audience has it.
	reader string
}

func agentPrefix(agent string) []byte { return []byte(agent + "\x00") }

func readerPrefix(namespace, reader string) []byte {
	return agentPrefix(record.LabelMark + namespace + "/" + reader)
}

// prefixesOf lists where the agents bucket has an instance.
func prefixesOf(rec *record.Unverified) (prefixes [][]byte) {
	if rec.Seal == nil {
		return [][]byte{agentPrefix(rec.Agent())}
	}
	for _, reader := range rec.Audience().Namespaces() {
		prefixes = append(prefixes, readerPrefix(rec.Namespace(), reader))
	}
	return prefixes
}

func (s subject) prefixes() (prefixes [][]byte) {
	if s.reader != "" {
		prefixes = append(prefixes, readerPrefix(record.NamespaceOf(s.agents), s.reader))
	}
	if strings.HasSuffix(s.agents, "/") {
		return append(prefixes, []byte(s.agents))
	}
	return append(prefixes, agentPrefix(s.agents))
}

// keysAbout yields, in order, the keys of the entries about a subject from first to last.
func (h historyTx) keysAbout(s subject, first, last uint64) iter.Seq[[]byte] {
	from, to := uint64Key(first), uint64Key(last)
	if s.agents == "" {
		return func(yield func([]byte) bool) {
			cursor := h.bucket(entriesBucket).Cursor()
			for key, _ := cursor.Seek(from); key != nil && bytes.Compare(key, to) <= 0 && yield(key); {
				key, _ = cursor.Next()
			}
		}
	}
	var keys [][]byte
	cursor := h.bucket(agentsBucket).Cursor()
	for _, prefix := range s.prefixes() {
		for row, _ := cursor.Seek(prefix); bytes.HasPrefix(row, prefix); row, _ = cursor.Next() {
			if key := row[len(row)-len(from):]; bytes.Compare(from, key) <= 0 && bytes.Compare(key, to) <= 0 {
				keys = append(keys, key)
			}
		}
	}
	slices.SortFunc(keys, bytes.Compare)
	return slices.Values(keys)
}
