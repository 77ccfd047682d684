package audience_test

import (
	"fmt"
	"time"

	"github.com/a2a-node/a2a-node/audience"
)

func Example() {
	members, _ := audience.Of("hr", "finance")
	sender := audience.Sender{Namespace: "hr", Bars: audience.Bars{1}}
	key := audience.NewKey(members, sender.Bars, time.Now())
	sealed := key.Seal(audience.Card, "hr", []byte("the card"))

	joiner := audience.NewRecipient()
	parcel, _ := sender.Wrap([]*audience.Key{key}, joiner.GrantKey())
	keys, _ := joiner.Unwrap(parcel, sender, "finance")
	card, _ := keys[0].Open(audience.Card, "hr", sealed)
	fmt.Printf("%s reads %s\n", members, card)
	// Output: finance,hr reads the card
}
