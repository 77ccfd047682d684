package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/a2a-node/a2a-node/internal/e2e"
)

const (
	cardSize  = 2500
	fleetSize = 30

	// tagFormat is the tag that only one agent has. Its fixed width gives every
	// answer the same length.
	tagFormat = "task-%05d"

	cardFormat = `{"name":"Agent %05[1]d","version":"1.0.0","description":"%[3]s",` +
		`"supportedInterfaces":[{"url":"https://agent-%05[1]d.example/a2a","protocolBinding":"JSONRPC","protocolVersion":"1.0"}],` +
		`"capabilities":{"streaming":true},"defaultInputModes":["text/plain"],"defaultOutputModes":["application/json"],"skills":[` +
		`{"id":"main","name":"Main","description":"%[4]s","tags":["%[2]s","common"]},` +
		`{"id":"report","name":"Report","description":"%[5]s","tags":["reports","common"]},` +
		`{"id":"review","name":"Review","description":"%[6]s","tags":["reviews","common"]}]}`
)

// card is agent i's card, of cardSize bytes. Its prose is random letters, so no
// two cards share it and it compresses worse than real text.
func card(i int) []byte {
	random := rand.New(rand.NewPCG(uint64(i), 0))
	tag := fmt.Sprintf(tagFormat, i)
	room := cardSize - len(fmt.Sprintf(cardFormat, i, tag, "", "", "", ""))
	part := room / 4
	return fmt.Appendf(nil, cardFormat, i, tag,
		prose(random, room-3*part), prose(random, part), prose(random, part), prose(random, part))
}

func prose(random *rand.Rand, size int) string {
	const letters = "abcdefghijklmnopqrstuvwxyz    "
	var text strings.Builder
	for range size {
		text.WriteByte(letters[random.IntN(len(letters))])
	}
	return text.String()
}

// startFleet starts fleetSize nodes that join the first and publish a card each,
// and returns once every node finds all those agents up.
func startFleet(ctx context.Context, fleet *e2e.Fleet) ([]*e2e.Node, error) {
	var nodes []*e2e.Node
	for i := range fleetSize {
		n, err := fleet.Start(ctx, e2e.Spec{Name: fmt.Sprint("node-", i), Namespace: fmt.Sprint("team-", i), Join: nodes[:min(i, 1)]})
		if err != nil {
			return nil, err
		}
		if _, err := n.Publish(ctx, card(i)); err != nil {
			return nil, err
		}
		nodes = append(nodes, n)
	}
	for _, n := range nodes {
		err := e2e.Await(ctx, func() error {
			agents, err := n.Find(ctx, "status=up&limit=1000")
			if err == nil && len(agents) != fleetSize {
				return fmt.Errorf("%s finds %d agents up, want %d", n.Name, len(agents), fleetSize)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return nodes, nil
}
