package publisher

import (
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// PublishEnrolment tells the fleet that this node, as an issuer, has certified a key; see [record.Enrol].
func (p *Publisher) PublishEnrolment(enrolled *signing.Identity, invitation, address string) error {
	return p.SignAndAdmit(record.Enrol(p.ID(), enrolled, invitation, address, p.cfg.Now()))
}
