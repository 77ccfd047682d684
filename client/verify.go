package client

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/a2a-node/a2a-node/agentcard"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/signing/jws"
)

// A signedCard is one card as one namespace's.
type signedCard struct {
	namespace string
	hash      [sha256.Size]byte
}

// A keysError is the node's failure to give a namespace's keys, which is no fault of a card.
type keysError struct{ error }

// verifiedCard returns an agent's card, if it is that agent's and a key of its namespace signed all of it.
func (d *dialer) verifiedCard(ctx context.Context, agent *a2anodev1.Agent) (*a2a.AgentCard, *agentcard.Facts, error) {
	text := []byte(agent.GetCard())
	if err := d.verify(ctx, namespaceOf(agent), text); err != nil {
		return nil, nil, err
	}
	facts, err := agentcard.Describe(text)
	if err != nil {
		return nil, nil, err
	}
	if agent.GetId() != namespaceOf(agent)+"/"+facts.Name {
		return nil, nil, fmt.Errorf("its card is that of %q", facts.Name)
	}
	card := new(a2a.AgentCard)
	if err := json.Unmarshal(text, card); err != nil {
		return nil, nil, fmt.Errorf("the A2A SDK cannot read its card: %w", err)
	}
	return card, facts, nil
}

// verify checks a signature once for each client. The keys would come from the node that has just
// returned the card, and that returns none whose key it has dropped.
func (d *dialer) verify(ctx context.Context, namespace string, text []byte) error {
	signed := signedCard{namespace, sha256.Sum256(text)}
	if _, known := d.client.verified.Get(signed); known {
		return nil
	}
	if d.keys[namespace] == nil {
		jwks, err := d.client.Keys(ctx, namespace)
		if err != nil {
			return keysError{err}
		}
		if d.keys[namespace], err = jws.ParseKeySet([]byte(jwks)); err != nil {
			return fmt.Errorf("cannot read its namespace's JWKS: %w", err)
		}
	}
	if err := d.keys[namespace].VerifyWholeCard(text); err != nil {
		return err
	}
	d.client.verified.Add(signed, struct{}{})
	return nil
}
