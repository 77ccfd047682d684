package ard_test

import (
	"fmt"
	"log"

	"github.com/a2a-node/a2a-node/agentcard"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/rpc/ard"
)

func Example() {
	facts := &agentcard.Facts{Title: "Café Books", Skills: []agentcard.Skill{{ID: "reconcile", Tags: []string{"Ledger"}}}}
	entry := ard.NewEntry("acme_eu", &a2anodev1.Agent{Id: "payments/café-books"}, facts)

	search, err := ard.ReadSearch([]byte(`{"query":{"text":"books","filter":{"tags":["fraud","ledger"],"publisher":"acme-eu"}}}`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(entry.Identifier, search.Filter.Admits(&entry))
	// Output: urn:air:acme-eu:payments:caf_c3_a9-books true
}
