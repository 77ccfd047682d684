package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/test/e2e"
)

const (
	privateCards = 1000
	audiences    = 20
	// firstPrivate is of another namespace than the catalog's agents.
	firstPrivate agent = namespaceSize
	// privateFleetSize has a node for each audience, the publisher, and pods of the publisher's namespace.
	privateFleetSize = 30
)

// A visibility is how a fleet has the cards that may be private.
type visibility int

const (
	absent visibility = iota
	public
	private
)

func measurePrivate(ctx context.Context, l *lab) ([]row, error) {
	lookups, err := measurePublicLookups(ctx, l)
	if err != nil {
		return nil, err
	}
	var costs [private + 1]replacementCosts
	for v := range costs {
		l.clear()
		if costs[v], err = measureReplacements(ctx, l, visibility(v)); err != nil {
			return nil, err
		}
	}
	ours, without, asPublic := costs[private], costs[absent], costs[public]
	return append(lookups,
		row{Name: "Replacing a pod: bytes to each other node", Unit: "B", Ours: ours.toOthers, Peer: "no such cards", Theirs: without.toOthers, Target: atMost(2)},
		row{Name: "  bytes to all, its first sync included", Unit: "B", Ours: ours.toAll, Peer: "the cards public", Theirs: asPublic.toAll, Target: atMost(2)},
		row{Name: "  the same", Unit: "B", Ours: ours.toAll, Peer: "no such cards", Theirs: without.toAll},
		row{Name: "  until it finds all", Unit: "s", Ours: ours.seconds, Peer: "the cards public", Theirs: asPublic.seconds, Target: atMost(2)},
	), nil
}

// measurePublicLookups asks a node that is in every audience, and so has the most to hold.
func measurePublicLookups(ctx context.Context, l *lab) ([]row, error) {
	var contenders []faces
	for _, v := range []visibility{private, absent} {
		fleet, err := l.newFleet(ctx)
		if err != nil {
			return nil, err
		}
		publisher, err := startPublisher(ctx, fleet, 0)
		if err != nil {
			return nil, err
		}
		if _, err := startPrivatePublisher(ctx, l, fleet, v, publisher); err != nil {
			return nil, err
		}
		reader, err := fleet.Start(ctx, e2e.Spec{Name: "reader", Namespace: firstPrivate.namespace(), Join: []*e2e.Node{publisher}})
		if err != nil {
			return nil, err
		}
		if err := awaitAgents(ctx, reader, "up", namespaceSize+v.cards()); err != nil {
			return nil, err
		}
		f, err := l.faces(ctx, "no such cards", reader, lookupsAmong(namespaceSize))
		if err != nil {
			return nil, err
		}
		contenders = append(contenders, f)
	}
	with, without := contenders[0], contenders[1]
	err := l.contest(ctx, with.http, without.http, with.grpc, without.grpc)
	return slices.Concat(
		with.http.against(without.http, "Public HTTP lookups beside 1,000 private cards", atLeast(0.95)),
		with.grpc.against(without.grpc, "Public gRPC lookups beside 1,000 private cards", atLeast(0.95)),
	), err
}

func (v visibility) cards() int {
	if v == absent {
		return 0
	}
	return privateCards
}

func audienceOf(number int) string { return fmt.Sprint("readers-", number) }

// source writes cards to a file, and returns its --card.
func (v visibility) source(l *lab, audience int, agents ...agent) (string, error) {
	dir, err := l.folder()
	if err != nil {
		return "", err
	}
	var cards [][]byte
	for _, a := range agents {
		cards = append(cards, a.card(0))
	}
	source := filepath.Join(dir, "cards.json")
	err = os.WriteFile(source, jsonArray(cards), 0o600)
	if v == private {
		source += ";visible-to=" + audienceOf(audience)
	}
	return source, err
}

func startPrivatePublisher(ctx context.Context, l *lab, fleet *e2e.Fleet, v visibility, join ...*e2e.Node) (*e2e.Node, error) {
	spec := e2e.Spec{Name: "private", Namespace: firstPrivate.namespace(), Join: join}
	byAudience := make(map[int][]agent)
	for i := range v.cards() {
		byAudience[i%audiences] = append(byAudience[i%audiences], firstPrivate+agent(i))
	}
	for audience, agents := range byAudience {
		source, err := v.source(l, audience, agents...)
		if err != nil {
			return nil, err
		}
		spec.Flags = append(spec.Flags, "--card", source)
	}
	return fleet.Start(ctx, spec)
}

// replacementCosts has a value for each pod that was replaced.
type replacementCosts struct{ toOthers, toAll, seconds []float64 }

// measureReplacements replaces pods that are in every audience, and publish an agent each.
func measureReplacements(ctx context.Context, l *lab, v visibility) (costs replacementCosts, err error) {
	fleet, err := l.newFleet(ctx)
	if err != nil {
		return costs, err
	}
	seed, err := startPrivatePublisher(ctx, l, fleet, v)
	if err != nil {
		return costs, err
	}
	const pods = privateFleetSize - audiences - 1
	nodes := make([]*e2e.Node, pods, privateFleetSize)
	startPod := func(slot int, name string) error {
		source, err := v.source(l, slot, firstPrivate+privateCards+agent(slot))
		if err == nil {
			nodes[slot], err = fleet.Start(ctx, e2e.Spec{Name: name, Namespace: firstPrivate.namespace(), Join: []*e2e.Node{seed}, Flags: []string{"--card", source}})
		}
		return err
	}
	nodes = append(nodes, seed)
	for audience := range audiences {
		n, err := fleet.Start(ctx, e2e.Spec{Name: audienceOf(audience), Namespace: audienceOf(audience), Join: []*e2e.Node{seed}})
		if err != nil {
			return costs, err
		}
		nodes = append(nodes, n)
	}
	for slot := range pods {
		if err := startPod(slot, fmt.Sprint("pod-", slot)); err != nil {
			return costs, err
		}
	}
	if err := l.settle(ctx); err != nil {
		return costs, err
	}

	for slot := range pick(l, pods, 3) {
		others := slices.Delete(slices.Clone(nodes), slot, slot+1)
		idle, err := receivedDuring(ctx, others, func() error { return nil })
		if err != nil {
			return costs, err
		}
		busy, err := receivedDuring(ctx, others, func() error {
			if err := nodes[slot].Stop(); err != nil {
				return err
			}
			began := time.Now()
			if err := startPod(slot, fmt.Sprint("new-pod-", slot)); err != nil {
				return err
			}
			err := awaitAgents(ctx, nodes[slot], "up", v.cards()+pods)
			costs.seconds = append(costs.seconds, time.Since(began).Seconds())
			return err
		})
		if err != nil {
			return costs, err
		}
		own, err := received(ctx, nodes[slot:slot+1])
		if err != nil {
			return costs, err
		}
		costs.toOthers, costs.toAll = append(costs.toOthers, (busy-idle)/float64(len(others))), append(costs.toAll, busy-idle+own)
	}
	return costs, nil
}

// receivedDuring counts the bytes that nodes receive in a time of fixed length, which act begins.
func receivedDuring(ctx context.Context, nodes []*e2e.Node, act func() error) (float64, error) {
	const window = 6 * time.Second
	before, err := received(ctx, nodes)
	if err != nil {
		return 0, err
	}
	end := time.Now().Add(window)
	if err := act(); err != nil {
		return 0, err
	}
	if time.Now().After(end) {
		return 0, fmt.Errorf("a replacement took over %s", window)
	}
	if err := pause(ctx, time.Until(end)); err != nil {
		return 0, err
	}
	after, err := received(ctx, nodes)
	return after - before, err
}

func received(ctx context.Context, nodes []*e2e.Node) (sum float64, _ error) {
	for _, n := range nodes {
		metrics, err := n.Get(ctx, "/metrics")
		if err != nil {
			return 0, err
		}
		var count float64
		_, line, _ := bytes.Cut(metrics, []byte("\na2a_node_peer_received_bytes_total "))
		if _, err := fmt.Fscan(bytes.NewReader(line), &count); err != nil {
			return 0, fmt.Errorf("%s does not say what it has received: %w", n.Name, err)
		}
		sum += count
	}
	return sum, nil
}
