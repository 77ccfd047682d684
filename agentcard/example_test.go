package agentcard_test

import (
	"fmt"
	"log"

	"github.com/a2a-node/a2a-node/agentcard"
)

func Example() {
	card, err := agentcard.Read([]byte(`{
		"name": "Fraud Scorer (EU)",
		"url": "http://0.0.0.0:8000/a2a",
		"authentication": {"schemes": ["Bearer"]}
	}`))
	if err != nil {
		log.Fatal(err)
	}
	served, err := card.Serve(agentcard.Placement{AdvertisedHost: "10.0.3.7"})
	if err != nil {
		log.Fatal(err)
	}
	facts, err := agentcard.Describe(served)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(facts.Name, facts.Interfaces[0].URL, facts.Auth)
	// Output: fraud-scorer-eu http://10.0.3.7:8000/a2a [[bearer]]
}

func ExampleRead_error() {
	_, err := agentcard.Read([]byte(`{
		"name": "Fraud Scorer",
	}`))
	fmt.Println(err)
	// Output: line 2: not valid JSON: a trailing comma; remove it
}

func ExampleForm_Payload() {
	payload, err := agentcard.FormB.Payload([]byte(`{"version": "1", "name": "a", "url": "https://a.example", "skills": []}`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(payload))
	// Output: {"name":"a","version":"1"}
}
