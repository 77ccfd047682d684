package catalog

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/cardstore/relevance"
	"github.com/a2a-node/a2a-node/cardstore/replica"
	"github.com/a2a-node/a2a-node/internal/recent"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// Departed is an agent that would lead a search, had its last instance not been withdrawn.
// It lets a caller tell the best agent that is left from the right one.
type Departed struct {
	Agent      string
	Score      float32
	Confidence float64
	// Until is when searches stop reporting it.
	Until time.Time
}

// A departure is the last instance of an agent. Its document stays in the index, out of use
// and marked in [part.departed], so filters, scores and the policy treat it like any other.
type departure struct {
	agent, region string
	departureFacts
}

// departureFacts are stored as they are declared.
type departureFacts struct {
	Until   int64 // in Unix milliseconds
	Profile uint64
	Digest  agentcard.Digest
	Size    uint32
}

func (d *departure) weight() int { return int(d.Size) + departureOverhead }

// departures are of agents that have no eligible instance.
type departures struct {
	// Each namespace, and each partner, has its own bound, so that none can push out another's.
	byNamespace map[string]*departureQueue
	// nextExpiry is no later than the first Until.
	nextExpiry int64
	unsaved    map[string]struct{}
}

// A departureQueue has the oldest first. Only its weight bounds it.
type departureQueue struct {
	*recent.Map[string, *departure] // by agent
	weight                          int
}

func accountOf(agent string) string { return record.AccountOf(record.NamespaceOf(agent)) }

func (all *departures) of(agent string) (d *departure) {
	if queue := all.byNamespace[accountOf(agent)]; queue != nil {
		d, _ = queue.Peek(agent)
	}
	return d
}

// NoteWithdrawal remembers the instance that a withdrawal is about to replace. The next
// refresh forgets it if the agent has another that is eligible. It writes.
func (c *Catalog) NoteWithdrawal(withdrawal *record.Unverified, now time.Time) {
	life := withdrawnDepartureLife
	if withdrawal.GetInstance().GetState() == peerv1.Instance_STATE_LEFT {
		life = stoppedDepartureLife
	}
	if i, held := c.table.InstanceByKey(withdrawal.Key); held {
		c.noteDeparture(i, now.Add(life))
	}
}

// TouchForNode is [Catalog.Touch], for an instance whose node has come, gone or left.
func (c *Catalog) TouchForNode(i replica.Instance, now time.Time) {
	if c.Lists(i) && i.NodeLeft(c.presence) {
		c.noteDeparture(i, now.Add(stoppedDepartureLife))
	}
	c.Touch(i.AgentID())
}

func (c *Catalog) noteDeparture(i replica.Instance, until time.Time) {
	if !i.Readable() || i.Summary().OnlyLoopback && !c.isLocal(i.Publisher()) {
		return
	}
	card := i.Summary()
	d := &departure{i.Agent(), i.Publisher().Region, departureFacts{until.UnixMilli(), card.Profile, card.Digest, card.Size}}
	c.ForgetDeparture(d.agent)
	c.rememberDeparture(d)
	c.departures.unsaved[d.agent] = struct{}{}
}

func (c *Catalog) rememberDeparture(d *departure) {
	all, namespace := &c.departures, accountOf(d.agent)
	if all.byNamespace[namespace] == nil {
		all.byNamespace[namespace] = &departureQueue{Map: recent.New[string, *departure](math.MaxInt)}
	}
	queue := all.byNamespace[namespace]
	queue.Add(d.agent, d)
	all.nextExpiry = min(all.nextExpiry, d.Until)
	c.markDeparted(d, true)
	for queue.weight += d.weight(); queue.weight > maxDepartureWeight; {
		oldest, _, _ := queue.GetOldest()
		c.ForgetDeparture(oldest)
	}
}

// ForgetDeparture has searches no longer report an agent. It writes.
func (c *Catalog) ForgetDeparture(agent string) {
	all := &c.departures
	d := all.of(agent)
	if d == nil {
		return
	}
	c.markDeparted(d, false)
	all.unsaved[d.agent] = struct{}{}
	queue := all.byNamespace[accountOf(agent)]
	queue.Remove(agent)
	if queue.weight -= d.weight(); queue.Len() == 0 {
		delete(all.byNamespace, accountOf(agent))
	}
}

func (c *Catalog) markDeparted(d *departure, departed bool) {
	if ref, found := c.findDoc(d.agent, d.Profile, docRef{}); found {
		p := c.parts[ref.part]
		p.departed.set(p.Segment, p.Row(ref.doc), departed)
	}
}

// ExpiredDepartures lists the agents to pass to [Catalog.ForgetDeparture]. It is for the
// writer alone, and readers need not wait.
func (c *Catalog) ExpiredDepartures(now time.Time) (agents []string) {
	all := &c.departures
	if now.UnixMilli() < all.nextExpiry {
		return nil
	}
	all.nextExpiry = now.Add(stoppedDepartureLife).UnixMilli()
	for _, queue := range all.byNamespace {
		for _, d := range queue.Values() {
			if d.Until <= now.UnixMilli() {
				agents = append(agents, d.agent)
			} else {
				all.nextExpiry = min(all.nextExpiry, d.Until)
			}
		}
	}
	return agents
}

// TakeUnsavedDepartures returns the rows that have changed since the last call, by agent.
// A nil row is to be deleted. It is for the writer alone, and readers need not wait.
func (c *Catalog) TakeUnsavedDepartures() map[string][]byte {
	rows := make(map[string][]byte, len(c.departures.unsaved))
	for agent := range c.departures.unsaved {
		rows[agent] = nil
		if d := c.departures.of(agent); d != nil {
			row, _ := binary.Append(nil, binary.LittleEndian, d.departureFacts) // It has a fixed size.
			rows[agent] = append(row, d.region...)
		}
	}
	c.departures.unsaved = make(map[string]struct{})
	return rows
}

// LoadDeparture adds a row that was stored. It writes, and follows [Catalog.LoadPart].
func (c *Catalog) LoadDeparture(agent string, row []byte) error {
	d := &departure{agent: agent}
	size, err := binary.Decode(row, binary.LittleEndian, &d.departureFacts)
	if err == nil {
		d.region = string(row[size:])
		c.rememberDeparture(d)
	}
	return err
}

// offerDeparted keeps the best departed document of a part that has just been scored.
func (m *matcher) offerDeparted(p *part) {
	if p.departed.count == 0 {
		return
	}
	for row := range m.rows.Among(p.departed.bits, 0) {
		doc := p.Doc(row)
		if m.scores[doc] <= m.departed.Score || p.reserved[doc] != nil {
			continue
		}
		d := m.departures.of(p.ID(doc))
		if _, blocked := m.policy.Blocking(d.agent, d.Digest); !blocked && m.filter.AdmitsRegion(d.region) {
			m.departed = Departed{Agent: d.agent, Score: m.scores[doc], Until: time.UnixMilli(d.Until)}
		}
	}
}

// leadingDeparted returns the best departed agent, if it outscores every hit of a first page.
func (m *matcher) leadingDeparted(ranking *relevance.Ranking) *Departed {
	if m.departed.Score == 0 || m.filter.PageToken != "" || len(m.top.best) > 0 && m.top.best[0].score >= m.departed.Score {
		return nil
	}
	m.departed.Confidence = ranking.Confidence(m.departed.Score)
	return new(m.departed)
}
