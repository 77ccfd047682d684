// Package workload checks Kubernetes service account tokens, offline, against a cluster's public keys.
//
// A token is a bearer secret, and no error or log line here holds any of its text.
package workload

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/a2a-node/a2a-node/internal/fault"
	"github.com/a2a-node/a2a-node/record"
)

// AudiencePrefix and a fleet's id are the audience of a token that is meant for that fleet.
const AudiencePrefix = "a2a-node:"

var (
	// algorithms are those with which an API server signs.
	algorithms = []jose.SignatureAlgorithm{jose.RS256, jose.ES256, jose.ES384, jose.ES512}

	// Counted repetitions compile slowly, and every command would pay for that at its start.
	audiencePattern = compileOnUse(`^` + AudiencePrefix + `([0-9a-f]{64})$`)
	subjectPattern  = compileOnUse(`^system:serviceaccount:([a-z0-9-]{1,63}):([a-z0-9.-]{1,253})$`)
)

func compileOnUse(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// The classes of a refused token, for [errors.Is]. One that may pass later is a [fault.ErrUnavailable].
var (
	ErrMalformed    = errors.New("it is not a service account token")
	ErrExpired      = errors.New("expired")
	ErrOtherCluster = errors.New("of another cluster")
)

// A Token is what a token claims. Only [Cluster.Verify] shows that to be true.
type Token struct {
	// ID tells tokens apart, and is no secret.
	ID string
	// Fleet is the id of the fleet in its audience.
	Fleet             string
	Account           Account
	IssuedAt, Expires time.Time

	issuer    string
	notBefore time.Time
	signed    *jose.JSONWebSignature
}

// An Account is a service account.
type Account struct{ Namespace, Name string }

func (a Account) String() string { return a.Namespace + "/" + a.Name }

// ParseToken reads a token that has an expiry, and is a service account's for one fleet.
func ParseToken(text string) (*Token, error) {
	if len(text) > maxTokenSize {
		return nil, ErrMalformed
	}
	signed, err := jose.ParseSignedCompact(text, algorithms)
	if err != nil {
		return nil, ErrMalformed
	}
	var claims jwt.Claims
	payload := signed.UnsafePayloadWithoutVerification()
	if json.Unmarshal(payload, &claims) != nil {
		return nil, ErrMalformed
	}
	fleet, err := fleetOf(claims.Audience)
	if err != nil {
		return nil, err
	}
	subject := subjectPattern().FindStringSubmatch(claims.Subject)
	if subject == nil || claims.Expiry == nil || claims.IssuedAt == nil {
		return nil, errors.New("the token lacks a service account or its dates; use a projected service account token")
	}
	sum := sha256.Sum256(payload) // Its holder could vary the signature.
	return &Token{
		ID: hex.EncodeToString(sum[:idSize]), Fleet: fleet, Account: Account{subject[1], subject[2]}, IssuedAt: claims.IssuedAt.Time(), Expires: claims.Expiry.Time(),
		issuer: claims.Issuer, notBefore: claims.NotBefore.Time(), signed: signed,
	}, nil
}

func fleetOf(audiences []string) (string, error) {
	var fleets []string
	for _, audience := range audiences {
		if match := audiencePattern().FindStringSubmatch(audience); match != nil {
			fleets = append(fleets, match[1])
		}
	}
	if len(fleets) != 1 {
		return "", fmt.Errorf("the token is for the audience %.200q, and must be for one fleet's, %sFLEET_ID\n"+
			"  project one with that audience; `a2a-node root show` prints the id", strings.Join(audiences, " "), AudiencePrefix)
	}
	return fleets[0], nil
}

// Verify returns an error unless the cluster signed the token, and it is valid at now.
func (c *Cluster) Verify(ctx context.Context, t *Token, now time.Time) error {
	if !c.current().signed(t) {
		// The cluster may have rotated its keys.
		if err := c.refresh(ctx); err != nil {
			return fault.Errorf(fault.ErrUnavailable, "none of the cluster's keys that the issuer has signed the token, and %w", err)
		}
		if !c.current().signed(t) {
			return fault.Errorf(ErrOtherCluster, "the issuer's cluster did not sign the token, which claims to be from %.100q\n  join an issuer whose --issuer-cluster is this pod's", t.issuer)
		}
	}
	switch {
	case now.After(t.Expires):
		return fault.Errorf(ErrExpired, "the token expired at %s, and the issuer's time is %s", record.Stamp(t.Expires), record.Stamp(now))
	case now.Add(clockLeeway).Before(t.notBefore):
		return fault.Errorf(fault.ErrUnavailable, "the token is not valid before %s, and the issuer's time is %s", record.Stamp(t.notBefore), record.Stamp(now))
	}
	return nil
}
