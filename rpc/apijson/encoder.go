package apijson

import (
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/types/known/timestamppb"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/rpc/apierror"
)

// An Encoder appends JSON to a buffer. It writes agents and pages by hand because the
// lookup is the hot path, and because a card must go in as the bytes that were
// signed, where protojson would quote it.
//
// The writers of members take their name with its punctuation, as `,"name":`.
type Encoder struct {
	buf []byte
}

var encoders = sync.Pool{New: func() any { return new(Encoder) }}

// Borrow returns an empty encoder from a pool. It allocates size bytes first,
// since a buffer that grows leaves four times its size as garbage.
func Borrow(size int64) *Encoder {
	e := encoders.Get().(*Encoder)
	e.buf = slices.Grow(e.buf, int(size))
	return e
}

// Release returns a borrowed encoder to the pool.
func (e *Encoder) Release() {
	if cap(e.buf) <= maxPooledSize {
		e.buf = e.buf[:0]
		encoders.Put(e)
	}
}

// Bytes returns what was written. They are valid until Release.
func (e *Encoder) Bytes() []byte { return e.buf }

// BeginPage starts a page. With PageAgent and EndPage it writes what a FindResponse gives, without making one.
func (e *Encoder) BeginPage() { e.Raw(`{"agents":[`) }

// PageAgent writes the agent at an index of a page, with this card.
func (e *Encoder) PageAgent(index int, agent *a2anodev1.Agent, card []byte) {
	if index > 0 {
		e.Raw(`,`)
	}
	e.beforeCard(agent)
	e.buf = append(append(e.buf, card...), '}')
}

// EndPage writes what follows a page's agents.
func (e *Encoder) EndPage(total int32, nextPageToken string, departed *a2anodev1.Departed) {
	e.number(`],"total":`, total)
	e.text(`,"nextPageToken":`, nextPageToken)
	if departed != nil {
		e.Raw(`,"departed":`)
		e.object(departed.ProtoReflect())
	}
	e.Raw(`}`)
}

func (e *Encoder) agent(a *a2anodev1.Agent) {
	if a.GetCard() == "" { // the agent of a delete event
		e.text(`{"id":`, a.GetId())
	} else {
		e.beforeCard(a)
		e.Raw(a.Card)
	}
	e.Raw(`}`)
}

func (e *Encoder) beforeCard(a *a2anodev1.Agent) {
	e.text(`{"id":`, a.Id)
	e.text(`,"status":`, a.Status)
	e.time(`,"lastContact":`, a.LastContact)
	e.text(`,"version":`, a.Version)
	e.text(`,"digest":`, a.Digest)
	e.text(`,"region":`, a.Region)
	e.text(`,"node":`, a.Node)
	e.optionalText(`,"nodeId":`, a.NodeId)
	e.number(`,"instances":`, a.Instances)
	e.text(`,"url":`, a.Url)
	e.text(`,"binding":`, a.Binding)
	e.text(`,"protocolVersion":`, a.ProtocolVersion)
	e.optionalText(`,"tenant":`, a.Tenant)
	if len(a.VisibleTo) > 0 {
		e.texts(`,"visibleTo":`, a.VisibleTo)
	}
	if a.Score > 0 { // the answer to a search
		e.score(`,"score":`, a.Score)
		if a.Confidence != nil {
			e.score(`,"confidence":`, *a.Confidence)
		}
		e.texts(`,"matchingSkills":`, a.MatchingSkills)
	}
	e.text(`,"cardUrl":`, a.CardUrl)
	e.optionalText(`,"callUrl":`, a.CallUrl)
	e.Raw(`,"card":`)
}

// Event writes the data of a server-sent event. It keeps to one line, since a line break in a peer's card would end the
// event's data and start a field of that peer's choosing. In valid JSON a line
// break is only ever space between tokens, which no signature covers.
func (e *Encoder) Event(event *a2anodev1.WatchEvent) {
	if event.GetAgent() == nil {
		e.Raw(`{}`)
		return
	}
	start := len(e.buf)
	e.agent(event.Agent)
	for i := start; i < len(e.buf); i++ {
		if e.buf[i] == '\n' || e.buf[i] == '\r' {
			e.buf[i] = ' '
		}
	}
}

// Refusal writes an error.
func (e *Encoder) Refusal(r *apierror.Error) {
	e.number(`{"error":{"code":`, int32(r.Class.HTTP))
	e.text(`,"status":`, r.Class.Name)
	e.text(`,"message":`, r.Message)
	e.Raw(`}}`)
}

func (e *Encoder) texts(name string, items []string) {
	e.Raw(name)
	e.Raw(`[`)
	for i, item := range items {
		if i > 0 {
			e.Raw(`,`)
		}
		e.quote(item)
	}
	e.Raw(`]`)
}

// Raw appends text as it is.
func (e *Encoder) Raw(json string) { e.buf = append(e.buf, json...) }

func (e *Encoder) quote(value string) {
	// The error only reports that invalid UTF-8 was replaced.
	e.buf, _ = jsontext.AppendQuote(e.buf, value)
}

func (e *Encoder) text(name, value string) {
	e.Raw(name)
	e.quote(value)
}

func (e *Encoder) optionalText(name, value string) {
	if value != "" {
		e.text(name, value)
	}
}

func (e *Encoder) number(name string, value int32) {
	e.buf = strconv.AppendInt(append(e.buf, name...), int64(value), 10)
}

// score writes no more digits than the store works with.
func (e *Encoder) score(name string, value float64) {
	e.buf = strconv.AppendFloat(append(e.buf, name...), value, 'f', -1, 32)
}

// time leaves out a time that is not set.
func (e *Encoder) time(name string, value *timestamppb.Timestamp) {
	if value != nil {
		e.text(name, value.AsTime().Format(time.RFC3339))
	}
}
