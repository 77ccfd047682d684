package web_test

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/gossip"
	"github.com/a2a-node/a2a-node/internal/node"
	"github.com/a2a-node/a2a-node/internal/node/nodetest"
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
	_, err = n.Publish(read, 0)
	must(t, err)
}

// A wan joins nodes on loopback, and can cut one region off from the others.
type wan struct {
	t        *testing.T
	isolable string

	mu       sync.Mutex
	regions  map[string]string // by peer address
	isCut    bool
	crossing []net.Conn
}

// place names a node and puts it in a region.
func (w *wan) place(name, region string) func(*node.Config) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(w.t, err)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.regions[listener.Addr().String()] = region
	return func(cfg *node.Config) {
		cfg.Name, cfg.Region, cfg.Version = name, region, "dev"
		cfg.Peer, cfg.Network = listener, uplink{wan: w, region: region}
	}
}

func (w *wan) cut(isCut bool) {
	w.mu.Lock()
	conns := w.crossing
	w.isCut, w.crossing = isCut, nil
	w.mu.Unlock()
	for _, conn := range conns {
		conn.Close()
	}
}

func (w *wan) admit(conn net.Conn, from, address string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if (from == w.isolable) == (w.regions[address] == w.isolable) {
		return true
	}
	w.crossing = append(w.crossing, conn)
	return !w.isCut
}

type uplink struct {
	gossip.TCP
	wan    *wan
	region string
}

func (u uplink) Dial(ctx context.Context, address string) (net.Conn, error) {
	conn, err := u.TCP.Dial(ctx, address)
	if err == nil && !u.wan.admit(conn, u.region, address) {
		conn.Close()
		return nil, errors.New("no route to host")
	}
	return conn, err
}

func scorer(version string, tags ...string) card {
	return agent("Fraud Scorer", version, "Scores card payments for fraud before they are captured.",
		skill{"score", "Score a payment", "Gives a risk from 0 to 1, with the signals behind it.", tags})
}

// startShop starts an invented retailer's fleet of three regions, of which
// ap-south can be cut off, and returns its first node.
func startShop(t *testing.T) (*nodetest.Node, *wan) {
	fleet, w := nodetest.NewFleet(t), &wan{t: t, isolable: "ap-south", regions: make(map[string]string)}
	first := fleet.StartVoter("payments", w.place("payments-eu-1", "eu-west"))
	fleet.Found(first)
	start := func(namespace, name, region string, cards ...card) {
		publish(t, fleet.Start(namespace, w.place(name, region), nodetest.Joining(first)), cards...)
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
