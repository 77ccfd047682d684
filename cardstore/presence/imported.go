package presence

import (
	"time"

	"github.com/a2a-node/a2a-node/record"
)

// A partner's nodes are in contact by the word of gateways. They are no part of this fleet's regions or its size.

// SetImported takes the partners' nodes that are in contact, and the partners to which a gateway is linked. It
// keeps the maps, and returns the nodes that have come or gone. It remembers only those of which a record is held,
// since a partner can name any number.
func (p *State) SetImported(contact, linked, held map[string]bool, now time.Time) (changed []string) {
	for node := range p.imported {
		if !contact[node] {
			changed = append(changed, node)
		}
		if !contact[node] && held[node] {
			p.lastContact[node] = now.UnixMilli()
		}
	}
	for node := range contact {
		if !p.imported[node] {
			delete(p.lastContact, node)
			delete(p.forgotten, node)
			changed = append(changed, node)
		}
	}
	p.imported, p.linked, p.changed = contact, linked, p.changed || len(changed) > 0
	return changed
}

// SetRetracted takes the imports that their partners no longer offer. It keeps the set, and returns the last.
func (p *State) SetRetracted(retracted map[record.ID]bool) (was map[record.ID]bool) {
	was, p.retracted = p.retracted, retracted
	return was
}

// IsRetracted reports whether an import is out of contact, whatever its node is.
func (p *State) IsRetracted(id record.ID) bool { return len(p.retracted) > 0 && p.retracted[id] }
