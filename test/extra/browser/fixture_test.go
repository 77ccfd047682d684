package browser_test

import (
	"encoding/json"
	"net"
	"strings"
	"testing"

	"github.com/a2a-node/a2a-node/record"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/internal/node"
	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	"github.com/a2a-node/a2a-node/internal/wan"
)

type card struct {
	Name             string            `json:"name"`
	Version          string            `json:"version"`
	Description      string            `json:"description"`
	DocumentationURL string            `json:"documentationUrl,omitempty"`
	IconURL          string            `json:"iconUrl,omitempty"`
	Provider         map[string]string `json:"provider,omitempty"`
	URL              string            `json:"url"`
	Skills           []skill           `json:"skills"`
}

type skill struct {
	ID          string   `json:"id"`
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Tags        []string `json:"tags"`
}

func agent(name, version, description string, skills ...skill) card {
	host := strings.ToLower(strings.Fields(name)[0])
	return card{Name: name, Version: version, Description: description, URL: "https://" + host + ".acme.example/a2a", Skills: skills}
}

func publish(t *testing.T, n *nodetest.Node, cards ...card) {
	t.Helper()
	data, err := json.Marshal(cards)
	must(t, err)
	read, err := agentcard.ReadAll(data)
	must(t, err)
	_, err = n.Publish(read, 0, record.Weight{})
	must(t, err)
}

// place names a node and puts it in a region.
func place(t *testing.T, w *wan.WAN, name, region string) func(*node.Config) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	return func(cfg *node.Config) {
		cfg.Name, cfg.Region, cfg.Version = name, region, "dev"
		cfg.Peer, cfg.Network = listener, w.Attach(listener.Addr().String(), region)
	}
}

func scorer(version string, tags ...string) card {
	return agent("Fraud Scorer", version, "Scores card payments for fraud before they are captured.",
		skill{"score", "Score a payment", "Gives a risk from 0 to 1, with the signals behind it.", tags})
}

// startShop starts an invented retailer's fleet of three regions, of which
// ap-south can be cut off, and returns its first node.
func startShop(t *testing.T) (*nodetest.Node, *wan.WAN) {
	fleet, w := nodetest.NewFleet(t), &wan.WAN{Edge: "ap-south"}
	first := fleet.StartVoter("payments", place(t, w, "payments-eu-1", "eu-west"))
	fleet.Found(first)
	start := func(namespace, name, region string, cards ...card) {
		publish(t, fleet.Start(namespace, place(t, w, name, region), nodetest.Joining(first)), cards...)
	}
	start("support", "support-eu-1", "eu-west",
		agent("Help Desk", "3.4.1", "Answers customers and hands hard cases to a person."),
		agent("Translator", "1.2.0", "Translates messages between 24 languages."))
	start("finance", "finance-eu-1", "eu-west", agent("Invoice Reader", "1.8.2", "Turns scanned invoices into line items."))
	start("catalog", "catalog-us-1", "us-east", agent("Product Search", "5.0.3", "Finds products by description or photo."))
	start("payments", "payments-us-1", "us-east", scorer("2.0.0", "fraud", "scoring"),
		agent("Refund Approver", "1.1.0", "Approves small refunds within policy."))
	start("logistics", "depot-ap-1", "ap-south", agent("Route Planner", "0.9.4", "Plans the day's deliveries for each van."))
	return first, w
}
