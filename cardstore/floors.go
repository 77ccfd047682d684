package cardstore

import (
	"github.com/go-json-experiment/json"

	"github.com/a2a-node/a2a-node/cardstore/boltstore"
	"github.com/a2a-node/a2a-node/cardstore/replica"
)

// floorsKey is the row of the meta bucket that a node has once it has dropped a header.
var floorsKey = []byte("floors")

func (c *contents) putFloors(b *boltstore.Batch) {
	if floors := c.table.Floors(); len(floors) > 0 {
		data, _ := json.Marshal(floors, json.Deterministic(true)) // Its keys are valid text.
		b.Put(metaBucket, floorsKey, withChecksum(data))
	}
}

// loadFloors takes the floors of a file, if they can be read.
func (c *contents) loadFloors(from *boltstore.DB) {
	var floors replica.Floors
	err := from.View(func(rows *boltstore.Reader) error {
		data, err := withoutChecksum(rows.Get(metaBucket, floorsKey))
		if err != nil {
			return err
		}
		return json.Unmarshal(data, &floors)
	})
	if err == nil {
		c.table.RaiseFloors(floors)
	}
}
