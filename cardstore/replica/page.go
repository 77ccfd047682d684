package replica

import (
	"encoding/binary"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/a2a-node/a2a-node/audience"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// Rows are saved by the page, so that a start reads a few thousand values and checks
// no signature. A page is, for each row in use:
//
//	flags and place in the page   2 bytes
//	the publisher                 unless flagSamePublisher
//	the agent's id                after its length
//	the record                    39 bytes
//	its weight                    if flagWeight: 4 bytes
//	its label, key and audience   if it is private
//	the card                      if flagCard: 120 bytes
const pageSize = 32

// usualIDSize is the room that a load first makes for each agent's id.
const usualIDSize = 32

const (
	flagSamePublisher = 1 << iota
	flagRetired
	flagCard
	flagStored
	flagOnlyLoopback
	flagWeight
)

var le = binary.LittleEndian

// TakeDirtyPages returns the numbers of the pages that have changed since the last call.
func (t *Table) TakeDirtyPages() []uint32 {
	pages := slices.Collect(maps.Keys(t.dirtyPages))
	t.dirtyPages = make(map[uint32]struct{})
	return pages
}

// EncodePage returns a page, which is empty if it has no row in use.
func (t *Table) EncodePage(page uint32) (data []byte) {
	var last *Publisher
	for slot := page * pageSize; slot < min((page+1)*pageSize, uint32(t.Slots())); slot++ {
		i := Instance{t, Slot(slot)}
		r := i.row()
		if r.agent == 0 {
			continue
		}
		p := i.Publisher()
		data = append(data, flagIf(p == last, flagSamePublisher)|flagIf(r.lease == retired, flagRetired)|flagIf(r.card != 0, flagCard)|
			flagIf(i.Stored(), flagStored)|flagIf(i.Stored() && i.Summary().OnlyLoopback, flagOnlyLoopback)|flagIf(r.weight.IsOwn(), flagWeight), byte(slot%pageSize))
		if p != last {
			data = le.AppendUint64(append(appendText(data, p.Node, p.NodeName, p.Region), p.chain[:]...), p.Loopback)
			last = p
		}
		data = append(append(appendText(data, i.Agent()), r.id[:]...), r.state)
		data = le.AppendUint32(le.AppendUint64(le.AppendUint64(data, r.sequence), uint64(r.signedAt)), r.checksum)
		data = le.AppendUint16(data, r.excess)
		if r.weight.IsOwn() {
			data = le.AppendUint32(data, *r.weight.Field())
		}
		if i.Private() {
			key := i.KeyRef()
			data = appendText(append(le.AppendUint64(data, t.private.bySlot[i.Slot].label), key.ID[:]...), string(key.Audience))
		}
		if r.card == 0 {
			continue
		}
		c := i.card()
		data = append(append(data, c.body[:]...), c.claim[:]...)
		data = append(le.AppendUint64(le.AppendUint64(le.AppendUint64(data, c.Profile), c.Shape), c.Ref), c.Digest[:]...)
		data = le.AppendUint32(le.AppendUint32(le.AppendUint32(le.AppendUint32(data, c.Name), c.Size), c.size), uint32(r.card))
	}
	return data
}

func flagIf(holds bool, flag byte) byte {
	if holds {
		return flag
	}
	return 0
}

func appendText(data []byte, texts ...string) []byte {
	for _, text := range texts {
		data = append(le.AppendUint16(data, uint16(len(text))), text...)
	}
	return data
}

// A pageReader gives zeros past the end of its data.
type pageReader struct {
	data  []byte
	short bool
}

func (r *pageReader) take(size int) []byte {
	if size > len(r.data) {
		r.data, r.short = nil, true
		return make([]byte, size)
	}
	taken := r.data[:size]
	r.data = r.data[size:]
	return taken
}

func (r *pageReader) text() []byte   { return r.take(int(le.Uint16(r.take(2)))) }
func (r *pageReader) uint32() uint32 { return le.Uint32(r.take(4)) }
func (r *pageReader) uint64() uint64 { return le.Uint64(r.take(8)) }

var errBadPage = errors.New("a page of the index is malformed")

// A Loader fills an empty table from its pages.
type Loader struct {
	t        *Table
	identify func(chain record.Hash, node string) (*signing.Identity, error)
	// Slots and card numbers are below these.
	slots, cards uint32
}

// Sizes returns what [Table.Load] is to be told, and counts the records that are to be stored.
func (t *Table) Sizes() (slots, cards, instances, residents uint32) {
	for _, r := range t.residentByID {
		if r.lease != retired {
			residents++
		}
	}
	return uint32(len(t.rows.values)), uint32(len(t.cards.values)), uint32(t.rows.len()), residents
}

// Load begins to load a table of these sizes. identify returns the signer of a node's chain.
func (t *Table) Load(slots, cards uint32, identify func(chain record.Hash, node string) (*signing.Identity, error)) Loader {
	t.rows.values, t.cards.values = zeroed[row](int(slots)), zeroed[card](int(cards))
	t.agents.values = make([]agent, 0, slots)
	t.agents.byID.resize(int(slots))
	t.agents.text = new(strings.Builder)
	t.agents.text.Grow(usualIDSize * int(slots))
	return Loader{t, identify, slots, cards}
}

// Page loads what [Table.EncodePage] returned. It keeps no part of data.
func (l Loader) Page(page uint32, data []byte) (err error) {
	t, in := l.t, &pageReader{data: data}
	var publisher uint32
	for len(in.data) > 0 {
		head := in.take(2)
		flags, slot := head[0], page*pageSize+uint32(head[1])
		switch {
		case slot == 0 || slot >= l.slots || t.rows.values[slot].agent != 0, flags&flagSamePublisher != 0 && publisher == 0:
			return errBadPage
		case flags&flagSamePublisher != 0:
			t.publishers.values[publisher].users++
		default:
			if publisher, err = l.publisher(in); err != nil {
				return err
			}
		}
		r := &t.rows.values[slot]
		r.agent, r.publisher = t.agents.intern(string(in.text())), publisher
		r.id, r.state = record.ID(in.take(len(r.id))), in.take(1)[0]
		r.sequence, r.signedAt, r.checksum, r.excess = in.uint64(), int64(in.uint64()), in.uint32(), le.Uint16(in.take(2))
		if flags&flagWeight != 0 {
			r.weight = record.WeightOf(new(in.uint32()))
		}
		if flags&flagRetired != 0 {
			r.lease = retired
		}
		i := Instance{t, Slot(slot)}
		if i.Private() {
			t.addPrivate(i, in.uint64(), audience.Ref{ID: audience.KeyID(in.take(len(audience.KeyID{}))), Audience: audience.Audience(in.text())})
		}
		if in.short || i.AwaitsKey() && !i.Private() || record.NamespaceOf(i.Agent()) != i.Publisher().Signer.Namespace || flags&flagCard != 0 && !l.card(in, i, flags) {
			return errBadPage
		}
		t.link(i)
		t.occupy(i)
	}
	return nil
}

func (l Loader) publisher(in *pageReader) (uint32, error) {
	key := publisherKey{node: string(in.text()), nodeName: string(in.text()), region: string(in.text())}
	key.chain, key.loopback = record.Hash(in.take(len(key.chain))), in.uint64()
	identity := l.t.Signer(key.chain)
	if identity == nil {
		var err error
		if identity, err = l.identify(key.chain, key.node); err != nil {
			return 0, err
		}
	}
	return l.t.usePublisher(key, identity), nil
}

func (l Loader) card(in *pageReader, i Instance, flags byte) (ok bool) {
	var c card
	c.body, c.claim = record.Hash(in.take(len(c.body))), cardClaim(in.take(len(c.claim)))
	c.Summary = Summary{in.uint64(), in.uint64(), in.uint64(), agentcard.Digest(in.take(len(c.Digest))), in.uint32(), in.uint32(), flags&flagOnlyLoopback != 0}
	c.size = in.uint32()
	number := in.uint32()
	if in.short || number == 0 || number >= l.cards {
		return false
	}
	held := &l.t.cards.values[number]
	if held.users == 0 {
		*held = c
		if flags&flagStored != 0 {
			l.t.setHolding(CardID(number), i.Publisher().usage, Stored)
		}
	}
	held.users++
	i.row().card = CardID(number)
	return held.claim == c.claim
}

// Finish follows the last page. The table can then be read by agent and by slot.
func (l Loader) Finish() {
	l.t.rows.findFree(func(r *row) bool { return r.agent == 0 })
	l.t.cards.findFree(func(c *card) bool { return c.users == 0 })
}

// IndexLoaded ends the loading. It may run beside reads by agent and by slot.
func (t *Table) IndexLoaded() {
	t.byID.resize(t.rows.len())
	t.byKey.resize(t.rows.len())
	for i := range t.Instances {
		t.indexID(i)
		t.byKey.add(i.keyHash(), uint32(i.Slot))
	}
	t.byBody.resize(t.cards.len())
	for number := range t.cards.values {
		if c := &t.cards.values[number]; c.users > 0 {
			t.byBody.add(hashOfBody(c.body), uint32(number))
		}
	}
}
