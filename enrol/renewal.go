package enrol

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/a2a-node/a2a-node/internal/lasterror"
	"github.com/a2a-node/a2a-node/internal/sleep"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
	"github.com/a2a-node/a2a-node/signing/intermediate"
)

// Self is the running node whose credential is kept.
type Self interface {
	Credential() *signing.Credential
	Rotate(*signing.Credential) error
}

// A schedule is when a keeper next acts.
type schedule struct {
	jitter float64
	// notBefore is by the monotonic clock. It holds only while the circumstances are those of the last attempt.
	notBefore     time.Time
	circumstances circumstances
	failures      int
	// orphanedAt is since when the credential's intermediate has had no issuer, or zero. keeps is one
	// that has renewed it all the same.
	orphanedAt, checkedAt time.Time
	keeps                 string
}

// circumstances are what, once changed, is worth another attempt at once.
type circumstances struct {
	ground, intermediate string
	isRevoked, isExpired bool
}

func (k *Keeper) circumstancesOf(h *holder) circumstances {
	c := circumstances{isRevoked: h.checkRevoked() != nil, isExpired: k.cfg.Now().After(h.identity.NotAfter)}
	if e, _ := k.evidence(); e != nil {
		c.ground = e.ground
	}
	if k.cfg.Authority != nil {
		c.intermediate = k.cfg.Authority().KeyID
	}
	return c
}

// Run renews the node's credential until ctx ends.
func (k *Keeper) Run(ctx context.Context, self Self, cache Cache) error {
	k.cfg.Namespace = self.Credential().Identity().Namespace
	s := &schedule{jitter: rand.Float64()}
	for pause := time.Duration(0); sleep.For(ctx, min(pause, checkInterval)); {
		h := k.holderOf(self, cache)
		if k.unsaved.Err() != nil {
			k.save(h.credential)
		}
		if pause = k.untilDue(s, h); pause > 0 {
			continue
		}
		s.circumstances = k.circumstancesOf(h)
		err := k.replace(ctx, h, self)
		if ctx.Err() == nil {
			k.report(err)
			s.note(err, h, k.holderOf(self, cache), k.cfg.Now())
		}
	}
	return nil
}

func (k *Keeper) untilDue(s *schedule, h *holder) time.Duration {
	if wait := time.Until(s.notBefore); wait > 0 && k.circumstancesOf(h) == s.circumstances {
		return wait
	}
	if h.checkRevoked() != nil || k.hasNewerIntermediate(h) {
		return 0
	}
	now, t := k.cfg.Now(), termOf(h.identity)
	wait := t.due(s.jitter).Sub(now)
	// An intermediate that has been replaced can be revoked only once its nodes have left it.
	if s.checkOrphaned(h, now); s.orphanedAt.IsZero() {
		return wait
	}
	return min(wait, s.orphanedAt.Add(t.move(s.jitter)).Sub(now))
}

// checkOrphaned is seldom, since it reads every node of the fleet.
func (s *schedule) checkOrphaned(h *holder, now time.Time) {
	if now.Sub(s.checkedAt).Abs() < moveDelay/2 {
		return
	}
	s.checkedAt = now
	if s.keeps == h.intermediateID() || !h.isOrphaned() {
		s.orphanedAt = time.Time{}
	} else if s.orphanedAt.IsZero() {
		s.orphanedAt = s.checkedAt
	}
}

// note takes in the result of an attempt, before and after which the node was as given.
func (s *schedule) note(err error, before, after *holder, now time.Time) {
	t := termOf(after.identity)
	if err != nil {
		s.notBefore, s.failures = time.Now().Add(backoff(s.failures, t.maxRetry(now))), s.failures+1
		return
	}
	if !s.orphanedAt.IsZero() && after.intermediateID() == before.intermediateID() {
		s.keeps = after.intermediateID()
	}
	// If this clock is ahead of the issuer's, the new certificate is due already.
	s.notBefore = time.Now().Add(min(t.life/6, maxEarlyRetry))
	s.jitter, s.failures, s.orphanedAt = rand.Float64(), 0, time.Time{}
}

// ownAuthority returns the node's intermediate if it certifies itself with that, and else nil.
func (k *Keeper) ownAuthority(h *holder) *intermediate.Authority {
	if k.cfg.Authority == nil || h.identity.Enrolment != byItself || !k.cfg.Authority().Scope.Admits(h.identity.Namespace) {
		return nil
	}
	return k.cfg.Authority()
}

func (k *Keeper) hasNewerIntermediate(h *holder) bool {
	own := k.ownAuthority(h)
	return own != nil && own.IssuedAt.After(h.identity.Certificates[1].IssuedAt) && own.NotAfter.After(k.cfg.Now())
}

// replace renews the credential or, if that can never be, tries for a new one.
func (k *Keeper) replace(ctx context.Context, h *holder, self Self) error {
	credential, err := k.renew(ctx, h)
	if reason := reasonOf(err); reason == barred || reason == expired {
		credential, err = k.enrolAgain(ctx, h, err)
	}
	if err != nil {
		return err
	}
	if err := self.Rotate(credential); err != nil {
		return fmt.Errorf("the new credential is of no use: %w", err)
	}
	k.save(credential)
	if identity := credential.Identity(); identity.KeyID != h.identity.KeyID {
		k.logEnrolled(identity)
	} else {
		k.cfg.Log.Debug("renewed the credential", "expires", identity.NotAfter)
	}
	return nil
}

func (k *Keeper) renew(ctx context.Context, h *holder) (*signing.Credential, error) {
	now, t := k.cfg.Now(), termOf(h.identity)
	if err := h.checkRevoked(); err != nil {
		return nil, err
	}
	if own := k.ownAuthority(h); own != nil && (k.hasNewerIntermediate(h) || h.checkExtends(own.NotAfter) == nil) {
		if credential, err := k.certifyLocally(own, h.key(), intermediate.GrantOf(h.identity)); err == nil && h.cache.RevocationOf(credential.Identity()) == nil {
			return credential, nil
		}
	}
	if err := checkGrace(h.identity, now); err != nil {
		return nil, err
	}
	same, other := h.wants()
	wants := []*peerv1.EnrolOpen{same, other}
	if inContact, _ := h.issuers(same); len(inContact) > 0 && now.Before(t.anyIssuer()) {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, t.anyIssuer().Sub(now))
		defer cancel()
		wants = wants[:1]
	}
	return k.apply(ctx, &application{
		network: k.cfg.Network, now: k.cfg.Now, certificate: h.certificate, stagger: min(max(t.life/20, firstRetry), maxStagger),
		request: &peerv1.EnrolRequest{Ground: &peerv1.EnrolRequest_Renewal{Renewal: true}},
		checkIssuer: func(_ *signing.Fleet, proof *signing.Identity) error {
			return cmp.Or(h.checkIssuer(proof), h.checkExtends(proof.NotAfter))
		},
	}, h, wants...)
}

// enrolAgain gets a credential with a new key, on a ground that the node has not used. It returns cause,
// with advice, if there is none.
//
// A pod's token is replaced all the time, so it would undo every revocation. It is used only if the
// credential ran out, or if what was barred is its intermediate.
func (k *Keeper) enrolAgain(ctx context.Context, h *holder, cause error) (*signing.Credential, error) {
	e, _ := k.evidence()
	switch own := k.ownAuthority(h); {
	case own != nil && own.KeyID != h.intermediateID():
		return k.certifyItself(h.key())
	case own != nil:
		return nil, fmt.Errorf("%w\n  for a new key, %s", cause, replaceAdvice)
	case e == nil || e.ground == h.identity.Enrolment || e.want.GetFleet() != h.credential.Fleet().ID():
		return nil, fmt.Errorf("%w\n  to enrol afresh, give --enroll a new invitation", cause)
	case e.invitation == nil && reasonOf(cause) == barred && !isIntermediateBarred(h.cache, h.identity):
		return nil, fmt.Errorf("%w\n  to enrol afresh, replace the pod", cause)
	}
	credential, err := k.enrol(ctx, e, h)
	if err != nil {
		return nil, fmt.Errorf("%w\n  and the node cannot enrol afresh: %w", cause, err)
	}
	return credential, nil
}

func (k *Keeper) save(credential *signing.Credential) {
	if err := saveCredential(k.cfg.Dir, credential); k.unsaved.Set(err) == lasterror.Failed {
		k.cfg.Log.Warn("the node has a new credential, which a restart would lose", "error", err)
	}
}

// report is quiet, since a failure is no problem until the renewal is overdue.
func (k *Keeper) report(err error) {
	switch k.failure.Set(err) {
	case lasterror.Failed:
		k.cfg.Log.Info("cannot renew the credential yet; will keep trying", "error", err)
	case lasterror.Recovered:
		k.cfg.Log.Info("renewed the credential after all")
	}
}

// IsOverdue reports whether an identity that a keeper obtained should have been renewed long ago, or has
// been refused.
func (k *Keeper) IsOverdue(identity *signing.Identity) bool {
	return k.cfg.Now().After(termOf(identity).overdue()) || isFinal(k.failure.Err())
}

// Problems says in sentences what is wrong with the node's identity, and what to do.
func (k *Keeper) Problems(identity *signing.Identity) (problems []string) {
	switch err, end := k.failure.Err(), record.Stamp(identity.NotAfter); {
	case isFinal(err):
		problems = append(problems, fmt.Sprintf("the renewal of the credential, which ends at %s, is refused: %v", end, err))
	case k.IsOverdue(identity):
		problems = append(problems, fmt.Sprintf("the renewal of the credential, which ends at %s, is overdue: %v", end, cmp.Or(err, errors.New("no issuer has answered yet"))))
	}
	if err := k.unsaved.Err(); err != nil {
		problems = append(problems, err.Error())
	}
	return problems
}
