package cardstore

import (
	"cmp"

	"github.com/a2a-node/a2a-node/cardstore/boltstore"
)

// putDepartures adds to a batch what has changed of the agents that have left. It needs writeMu.
func (c *contents) putDepartures(b *boltstore.Batch) {
	for agent, row := range c.catalog.TakeUnsavedDepartures() {
		if row == nil {
			b.Delete(departuresBucket, []byte(agent))
		} else {
			b.Put(departuresBucket, []byte(agent), withChecksum(row))
		}
	}
}

func (c *contents) readDepartures(rows *boltstore.Reader) (err error) {
	damage := rows.Each(departuresBucket, nil, func(agent, row []byte) bool {
		if row, err = withoutChecksum(row); err == nil {
			err = c.catalog.LoadDeparture(string(agent), row)
		}
		return err == nil
	})
	return cmp.Or(damage, err)
}

// expireDepartures has the sweep that calls it merge their documents away.
func (c *contents) expireDepartures() {
	inTurns(c, c.catalog.ExpiredDepartures(c.now()), func(agent string) {
		c.catalog.ForgetDeparture(agent)
		c.dirty, c.unbalanced = true, true
	})
}
