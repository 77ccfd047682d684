package client_test

import (
	"context"
	"fmt"
	"log"

	"github.com/a2a-node/a2a-node/client"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// An agent asks the node beside it who can score fraud.
func Example() {
	sidecar, err := client.New(client.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer sidecar.Close()

	page, err := sidecar.Find(context.Background(), &a2anodev1.FindRequest{
		Query: &a2anodev1.Query{Skills: &a2anodev1.SkillFilter{Tags: []string{"fraud"}}, Version: ">=2.0.0"},
	})
	if err != nil {
		log.Print(err)
		return
	}
	for _, agent := range page.GetAgents() {
		fmt.Println(agent.GetId(), agent.GetCardUrl())
	}
}

func ExampleParseAddress() {
	for _, text := range []string{":7421", "http://node.example"} {
		address, err := client.ParseAddress(text)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(address, address.IsLoopback())
	}
	// Output:
	// 127.0.0.1:7421 true
	// node.example:7421 false
}
