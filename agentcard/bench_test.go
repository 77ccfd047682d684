package agentcard_test

import (
	"testing"

	sdk "github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/agentcard/secret"
)

// BenchmarkCard times each step beside the Go SDK's parser, on a real card.
func BenchmarkCard(b *testing.B) {
	original := load(b, "cards", "wild", "sigstore__sigstore-a2a__examples-georoute-agent.json")
	card := read(b, string(original))
	served, _ := serve(b, string(original), agentcard.Placement{})
	for _, step := range []struct {
		name string
		run  func() error
	}{
		{"SDK", func() error { _, err := sdk.DefaultCardParser(served); return err }},
		{"Identify", func() error { _, _, err := agentcard.Identify(original); return err }},
		{"Describe", func() error { _, err := agentcard.Describe(served); return err }},
		{"PayloadA", func() error { _, err := agentcard.PayloadA(served); return err }},
		{"CheckSecrets", func() error { return secret.Check(original) }},
		{"Read", func() error { _, err := agentcard.Read(original); return err }},
		{"Serve", func() error { _, err := card.Serve(agentcard.Placement{}); return err }},
	} {
		b.Run(step.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := step.run(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
