package replica

import (
	"hash/maphash"
	"strings"
)

// An AgentID numbers an agent for as long as a record of it is held. Zero is none.
type AgentID uint32

// seed keys every hash in a table, so that nobody can choose values that collide.
var seed = maphash.MakeSeed()

// An agentTable keeps the ids of agents end to end in one string.
type agentTable struct {
	numbered[agent]
	byID    hashIndex
	text    *strings.Builder
	garbage int // bytes of text that no agent uses
}

type agent struct {
	start, size uint32 // of its id
	first       Slot
	instances   uint32
}

func hashOfID(id string) uint32 { return uint32(maphash.String(seed, id)) }

func (t *agentTable) id(number AgentID) string {
	a := &t.values[number]
	return t.text.String()[a.start:][:a.size]
}

func (t *agentTable) find(id string) AgentID {
	for number := range t.byID.find(hashOfID(id)) {
		if t.id(AgentID(number)) == id {
			return AgentID(number)
		}
	}
	return 0
}

func (t *agentTable) intern(id string) AgentID {
	if number := t.find(id); number != 0 {
		return number
	}
	if t.text == nil {
		t.text = new(strings.Builder)
	}
	number := t.add(agent{start: uint32(t.text.Len()), size: uint32(len(id))})
	t.text.WriteString(id)
	t.byID.add(hashOfID(id), number)
	return AgentID(number)
}

func (t *agentTable) release(number AgentID) {
	id := t.id(number)
	t.byID.remove(hashOfID(id), uint32(number))
	t.remove(uint32(number))
	if t.garbage += len(id); 2*t.garbage > t.text.Len() && t.garbage > len(t.values) {
		t.compact()
	}
}

func (t *agentTable) compact() {
	text := new(strings.Builder)
	for number := range t.values {
		id := t.id(AgentID(number))
		t.values[number].start = uint32(text.Len())
		text.WriteString(id)
	}
	t.text, t.garbage = text, 0
}

// Agent returns the number of NAMESPACE/NAME, or zero.
func (t *Table) Agent(id string) AgentID { return t.agents.find(id) }

// AgentName returns NAMESPACE/NAME.
func (t *Table) AgentName(number AgentID) string { return t.agents.id(number) }

// Agents is one more than the highest number that an agent may have.
func (t *Table) Agents() int { return len(t.agents.values) }

// Replicas counts an agent's records.
func (t *Table) Replicas(number AgentID) int { return int(t.agents.values[number].instances) }
