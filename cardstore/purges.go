package cardstore

import (
	"google.golang.org/protobuf/proto"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/signing"
)

// A purge is what is remembered of an agent that a revocation took away. Its
// records are gone, so only this can say why. No lookup depends on it.
type purge struct {
	signer     *signing.Identity
	revocation *Record
}

func (s *Store) notePurge(agent string, p *purge) {
	s.purges.put(agent, p)
	s.dirty.purges = true
}

// forgetPurge keeps an old revocation from being blamed for what becomes of an
// agent that has been published since.
func (s *Store) forgetPurge(record *Record) {
	if len(s.purges.values) > 0 && s.purges.values[record.Agent()] != nil {
		s.notePurge(record.Agent(), nil)
	}
}

func (s *Store) encodePurges() []byte {
	stored, bySigner := new(peerv1.Purges), make(map[*signing.Identity]*peerv1.Purges_Signer)
	for _, agent := range s.purges.order {
		p := s.purges.values[agent]
		if p == nil {
			continue
		}
		if bySigner[p.signer] == nil {
			bySigner[p.signer] = &peerv1.Purges_Signer{Chain: p.signer.Chain()}
			stored.Signers = append(stored.Signers, bySigner[p.signer])
		}
		bySigner[p.signer].Agents = append(bySigner[p.signer].Agents, agent)
	}
	return encode(stored)
}

// loadPurges follows the loading of records, and skips what they do not bear out.
func (s *Store) loadPurges(row []byte) error {
	stored := new(peerv1.Purges)
	if err := proto.Unmarshal(row, stored); err != nil {
		return err
	}
	for _, purged := range stored.GetSigners() {
		signer, err := s.fleet.Identify(purged.GetChain())
		if err != nil {
			continue
		}
		if p := (&purge{signer, s.revocationOf(signer)}); p.revocation != nil {
			for _, agent := range purged.GetAgents() {
				s.purges.put(agent, p)
			}
		}
	}
	return nil
}
