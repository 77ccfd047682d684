package enrol

import (
	"bytes"
	"context"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/enrol/invitation"
	"github.com/a2a-node/a2a-node/enrol/workload"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
	"github.com/a2a-node/a2a-node/signing/intermediate"
)

// A session is an issuer's side of one request.
type session struct {
	*Issuer
	authority *heldAuthority
	proof     *signing.Credential
	// applicant is the address that asked.
	applicant string

	// The handshake proves that the applicant holds key. The rest of chain is unverified.
	chain []*x509.Certificate
	key   crypto.PublicKey
	keyID string
}

// serve reports whether it refused an enrolment.
func (s *session) serve(ctx context.Context, outer net.Conn) (refused bool) {
	config := s.proof.TLSConfig(s.cfg.Now)
	config.VerifyConnection = func(state tls.ConnectionState) (err error) {
		s.chain, s.key = state.PeerCertificates, state.PeerCertificates[0].PublicKey
		s.keyID, err = intermediate.KeyID(s.key)
		return err
	}
	c, request := tls.Server(outer, config), new(peerv1.EnrolRequest)
	if receive(c, request) != nil {
		return false
	}
	identity, err := s.answer(ctx, request)
	if err == nil {
		_ = send(c, &peerv1.EnrolAnswer{Chain: identity.Chain()})
		return false
	}
	reason := reasonOf(err)
	s.count(func(c *Counts) { c.Refusals[nameOf(reason)]++ })
	if reason != unavailable && s.lines.Allow() {
		s.cfg.Log.Warn("refused a certificate", "reason", nameOf(reason), "from", s.applicant, "error", err)
	}
	_ = send(c, &peerv1.EnrolAnswer{Refusal: reason, Message: err.Error()})
	return reason != unavailable && !request.GetRenewal()
}

func (s *session) answer(ctx context.Context, request *peerv1.EnrolRequest) (*signing.Identity, error) {
	if err := s.check(s.authority); err != nil {
		return nil, err
	}
	switch {
	case s.keyID == s.authority.KeyID:
		return nil, refuse(invalid, "the key is the intermediate's own")
	case request.GetInvitation() != nil:
		return s.redeem(request.GetInvitation())
	case request.GetToken() != "" && s.cluster != nil:
		return s.admitWorkload(ctx, request.GetToken())
	case request.GetRenewal():
		return s.renew()
	}
	return nil, refuse(invalid, "the request is of a kind that this issuer does not take")
}

func (s *session) redeem(proof *peerv1.InvitationProof) (*signing.Identity, error) {
	terms, err := invitation.Verify(proof, s.keyID, s.cfg.Cache.VerifyRootSignature)
	switch {
	case err != nil:
		return nil, &refusal{err, invalid}
	case terms.Fleet != s.cfg.Cache.Fleet().ID() || terms.Issuer != s.authority.KeyID:
		return nil, refuse(foreign, "the invitation is for the intermediate %.12s, and this issuer has %.12s", terms.Issuer, s.authority.KeyID)
	}
	if err := terms.CheckExpiry(s.cfg.Now()); err != nil {
		return nil, &refusal{err, expired}
	}
	// Dated as the invitation is, so that a revocation of the namespace covers those not yet used.
	grant := intermediate.Grant{Namespace: terms.Namespace, Label: terms.Label, Ground: invitationGround(terms), IssuedAt: terms.IssuedAt}
	return s.enrol(grant, allowance{kind: byInvitation, id: terms.ID(), uses: terms.Uses, expires: terms.Expires})
}

func (s *session) admitWorkload(ctx context.Context, text string) (*signing.Identity, error) {
	token, err := workload.ParseToken(text)
	switch {
	case err != nil:
		return nil, &refusal{err, invalid}
	case token.Fleet != s.cfg.Cache.Fleet().ID():
		return nil, refuse(foreign, "the token's audience is another fleet")
	}
	switch err := s.cluster.Verify(ctx, token, s.cfg.Now()); {
	case errors.Is(err, workload.ErrOtherCluster):
		return nil, &refusal{err, foreign}
	case errors.Is(err, workload.ErrExpired):
		return nil, &refusal{err, expired}
	case err != nil:
		return nil, err
	}
	namespace, allowed := workload.NamespaceFor(s.cfg.Allow, token.Account)
	if !allowed {
		return nil, refuse(forbidden, "the service account %s is not allowed to enrol\n  add --issuer-allow %[1]s to the issuers", token.Account)
	}
	grant := intermediate.Grant{Namespace: namespace, Label: token.Account.Name, Ground: tokenGround(token), IssuedAt: token.IssuedAt}
	return s.enrol(grant, allowance{kind: byToken, id: token.ID, uses: 1, expires: token.Expires})
}

// enrol answers only once the use is on disk, and the enrolment published.
func (s *session) enrol(grant intermediate.Grant, a allowance) (*signing.Identity, error) {
	identity, err := s.certify(grant)
	if err != nil {
		return nil, err
	}
	isNew, err := s.uses.take(a, s.keyID, s.keysOn(grant))
	if err != nil {
		return nil, err
	}
	invitationID := ""
	if a.kind == byInvitation {
		invitationID = a.id
	}
	if isNew {
		s.count(func(c *Counts) { c.Enrolments[a.kind]++ })
	}
	return identity, s.publish("enrolled a node", identity, invitationID)
}

// keysOn returns the keys that the fleet's records show to have been certified on a grant's ground.
func (s *session) keysOn(grant intermediate.Grant) (keyIDs []string) {
	for _, r := range s.cfg.Cache.Records(peerv1.Kind_KIND_ENROLMENT, peerv1.Kind_KIND_NODE) {
		for _, identity := range []*signing.Identity{r.Enrolled, r.Signer} {
			if identity != nil && identity.Enrolment == grant.Ground && identity.Namespace == grant.Namespace {
				keyIDs = append(keyIDs, identity.KeyID)
			}
		}
	}
	return keyIDs
}

// publish does nothing if the key's enrolment under this intermediate is on record.
func (s *session) publish(message string, identity *signing.Identity, invitationID string) error {
	if slices.ContainsFunc(s.cfg.Cache.Records(peerv1.Kind_KIND_ENROLMENT), func(r *record.Verified) bool { return r.Enrolled.SameButForDates(identity) }) {
		return nil
	}
	if err := s.cfg.Publish(identity, invitationID, s.applicant); err != nil {
		return fmt.Errorf("the issuer cannot publish the enrolment: %w", err)
	}
	s.cfg.Log.Info(message, "identity", identity.String(), "credential", identity.KeyID, "ground", identity.Enrolment, "from", s.applicant)
	return nil
}

func (s *session) renew() (*signing.Identity, error) {
	var chain bytes.Buffer
	for _, cert := range s.chain {
		chain.Write(cert.Raw)
	}
	old, err := s.cfg.Cache.Fleet().Identify(chain.Bytes())
	switch {
	case err != nil:
		return nil, &refusal{err, invalid}
	case !old.IsEnrolled():
		return nil, refuse(forbidden, "no issuer made the credential %s, and so none renews it", old)
	}
	if err := checkGrace(old, s.cfg.Now()); err != nil {
		return nil, err
	}
	if err := s.cfg.Cache.CheckBarred(old); err != nil {
		return nil, refuseBarred(err)
	}
	identity, err := s.certify(intermediate.GrantOf(old))
	if err != nil {
		return nil, err
	}
	// The history shows under which intermediate each key is.
	if old.KeyIDs[1] != s.authority.KeyID {
		if err := s.publish("renewed a credential of another intermediate", identity, ""); err != nil {
			s.cfg.Log.Warn("renewed a credential of another intermediate, with no record", "credential", identity.KeyID, "error", err)
		}
	}
	s.count(func(c *Counts) { c.Renewals++ })
	return identity, nil
}

func checkGrace(identity *signing.Identity, now time.Time) error {
	if !now.After(identity.NotAfter.Add(grace)) {
		return nil
	}
	return refuse(expired, "the credential expired at %s, over %d days ago, and can no longer be renewed", record.Stamp(identity.NotAfter), grace/(24*time.Hour))
}

// certify returns a certificate for the applicant's key, unless the fleet would refuse it.
func (s *session) certify(grant intermediate.Grant) (*signing.Identity, error) {
	now := s.cfg.Now()
	if err := s.cfg.Synced(grant.IssuedAt); err != nil {
		return nil, fmt.Errorf("the issuer is not ready: %w", err)
	}
	switch {
	case !s.authority.Scope.Admits(grant.Namespace):
		return nil, refuse(forbidden, "the issuer's intermediate %.80q may not admit the namespace %s", s.authority.Name, grant.Namespace)
	case grant.IssuedAt.After(now.Add(maxClockSkew)): // It would escape a revocation of its namespace.
		return nil, refuse(invalid, "it is dated %s, and the issuer's time is %s; check the clocks", record.Stamp(grant.IssuedAt), record.Stamp(now))
	}
	identity, err := s.authority.Certify(s.key, grant, now, s.cfg.Life)
	if err != nil {
		return nil, &refusal{err, forbidden}
	}
	if err := s.cfg.Cache.CheckBarred(identity); err != nil {
		return nil, refuseBarred(err)
	}
	return identity, nil
}
