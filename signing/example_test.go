package signing_test

import (
	"fmt"
	"log"
	"time"

	"github.com/a2a-node/a2a-node/signing/ca"
)

func Example() {
	now := time.Now()
	authority, err := ca.NewAuthority("acme", now)
	if err != nil {
		log.Fatal(err)
	}
	credential, err := authority.Issue(ca.Request{Namespace: "payments"}, now)
	if err != nil {
		log.Fatal(err)
	}

	// One node signs a record, and sends it with its chain.
	record := []byte("fraud-scorer is up")
	signature, err := credential.SignRecord(record)
	if err != nil {
		log.Fatal(err)
	}
	chain := credential.Identity().Chain()

	// Another needs only the fleet's root to tell who said it.
	sender, err := authority.Fleet().Identify(chain)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(sender.Namespace, sender.ValidAt(now), sender.VerifyRecord(record, signature))
	fmt.Println(sender.VerifyRecord([]byte("fraud-scorer is down"), signature))
	// Output:
	// payments <nil> <nil>
	// the record is not from payments/default: the signature does not hold
}
