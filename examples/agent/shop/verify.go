package shop

import (
	"context"
	"crypto"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"
	"github.com/a2aproject/a2a-go/v2/a2acrypto"
	"github.com/go-jose/go-jose/v4"
)

// fetchVerifier returns the SDK's verifier, trusting only the keys at jwksURL.
func fetchVerifier(ctx context.Context, jwksURL string) (*a2acrypto.Verifier, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, jwksURL, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("cannot fetch %s: %s", jwksURL, response.Status)
	}
	var trusted jose.JSONWebKeySet
	if err := json.NewDecoder(response.Body).Decode(&trusted); err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", jwksURL, err)
	}
	lookup := func(_ context.Context, id string) (crypto.PublicKey, error) {
		if keys := trusted.Key(id); len(keys) > 0 {
			return keys[0].Key, nil
		}
		return nil, errors.New("it is not in " + jwksURL)
	}
	return a2acrypto.NewVerifier(a2acrypto.VerifierConfig{KeyResolver: a2acrypto.KeyResolverFunc(lookup)}), nil
}

// ResolveSigned fetches a card and requires a signature by a key at jwksURL. The
// SDK's resolver alone would pass a card that has none.
func ResolveSigned(ctx context.Context, cardURL, jwksURL string) (*a2a.AgentCard, error) {
	verifier, err := fetchVerifier(ctx, jwksURL)
	if err != nil {
		return nil, err
	}
	card, err := (&agentcard.Resolver{Verifier: verifier}).Resolve(ctx, cardURL)
	if err != nil {
		return nil, err
	}
	if len(card.Signatures) == 0 {
		return nil, fmt.Errorf("the card at %s is not signed", cardURL)
	}
	return card, nil
}
