package partner

import (
	"slices"

	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/record/idset"
)

const (
	idSize      = len(record.ID{})
	buckets     = 256
	summarySize = buckets * len(idset.Fingerprint{})
)

// A summary has, for each first byte, the fingerprint of the ids that begin with it. Two gateways that
// agree find that out from one summary, however many records they share.
type summary [buckets]idset.Fingerprint

// summarize sorts ids.
func summarize(ids []record.ID) *summary {
	slices.SortFunc(ids, record.ID.Compare)
	s := new(summary)
	for len(ids) > 0 {
		n := 1
		for n < len(ids) && ids[n][0] == ids[0][0] {
			n++
		}
		s[ids[0][0]], ids = idset.DigestOf(record.JoinIDs(ids[:n])).Fingerprint, ids[n:]
	}
	return s
}

// differing returns, in their order, those of ids that the summary's sender may lack.
func (s *summary) differing(ids []record.ID) []record.ID {
	ours := summarize(slices.Clone(ids))
	return slices.DeleteFunc(slices.Clone(ids), func(id record.ID) bool { return ours[id[0]] == s[id[0]] })
}

func (s *summary) bytes() []byte {
	data := make([]byte, 0, summarySize)
	for _, fingerprint := range s {
		data = append(data, fingerprint[:]...)
	}
	return data
}

// summaryOf takes summarySize bytes.
func summaryOf(data []byte) *summary {
	s := new(summary)
	for i := range s {
		data = data[copy(s[i][:], data):]
	}
	return s
}
