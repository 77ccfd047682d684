package source

import (
	"context"
	"fmt"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/internal/sleep"
	"github.com/a2a-node/a2a-node/signing/jws"
)

// authorKeys is what a source's jwks= file holds now. Cards are verified against it again
// when it changes, so an author's new key and new card may arrive in either order. The
// zero value stands for a source without the option.
type authorKeys struct {
	path string
	set  *jws.KeySet
	err  error // why there is no set; then no card is trusted
}

func loadAuthorKeys(path string) authorKeys {
	set, err := jws.LoadKeySet(path)
	return authorKeys{path, set, err}
}

// readAuthorKeys looks twice before it reports an error, as a save may be in progress.
func readAuthorKeys(ctx context.Context, path string) authorKeys {
	if path == "" {
		return authorKeys{}
	}
	if keys := loadAuthorKeys(path); keys.err == nil {
		return keys
	}
	sleep.For(ctx, saveDelay)
	return loadAuthorKeys(path)
}

// update takes next, unless it has the same keys, so that cached results stay valid.
func (k *authorKeys) update(next authorKeys) {
	if k.set == nil || next.set == nil || !k.set.Equal(next.set) {
		*k = next
	}
}

// A signedCard is a card as its author signed it, before name= applied.
type signedCard struct {
	*agentcard.Card
	// The last result of verify, which only the goroutine that declares may use.
	verifiedWith *jws.KeySet
	err          error
}

// verify demands a signature over all of the card, because the node's own will
// vouch for all of it.
func (k authorKeys) verify(card *signedCard) error {
	if k.err != nil {
		return k.err
	}
	if card.verifiedWith != k.set {
		card.verifiedWith, card.err = k.set, k.set.VerifyWholeCard(card.Original())
	}
	if card.err != nil {
		return fmt.Errorf("%s does not verify against %s: %w", card.Name(), k.path, card.err)
	}
	return nil
}

// verifyAll returns an error if a card of doc does not verify.
func (k authorKeys) verifyAll(doc document) error {
	for _, card := range doc.signed {
		if err := k.verify(card); err != nil {
			return err
		}
	}
	return nil
}

func readSigned(data []byte) ([]*signedCard, error) {
	cards, err := agentcard.ReadAll(data)
	signed := make([]*signedCard, len(cards))
	for i, card := range cards {
		signed[i] = &signedCard{Card: card}
	}
	return signed, err
}

// CheckAuthor returns an error if the source's jwks= would refuse a card in data.
func (s Spec) CheckAuthor(data []byte) error {
	signed, err := readSigned(data)
	if err != nil {
		return err
	}
	return loadAuthorKeys(s.JWKS).verifyAll(document{signed: signed})
}
