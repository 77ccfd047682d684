package history

import "github.com/a2a-node/a2a-node/record"

// A Partner is the root's word on another fleet.
type Partner struct {
	Name string `json:"name"`
	// FleetID is the id of its first root.
	FleetID string   `json:"fleetId"`
	Exports []string `json:"exports,omitempty"`
	// Allow is the private ranges of addresses at which its agents may be called.
	Allow []string `json:"allow,omitempty"`
}

func describePartner(rec *record.Verified) (Action, *Partner) {
	said := rec.GetPartner()
	partner := &Partner{Name: said.GetName(), FleetID: rec.Partner.Fleet.ID(), Exports: said.GetExports(), Allow: said.GetAllow()}
	if said.GetRemoved() {
		return Unpartnered, partner
	}
	return Partnered, partner
}
