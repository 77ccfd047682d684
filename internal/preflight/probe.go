package preflight

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/agentcard/secret"
	"github.com/a2a-node/a2a-node/internal/fetch"
)

const (
	ruleDead      agentcard.Rule = "probe-dead"
	ruleAuth      agentcard.Rule = "probe-auth"
	ruleUnclear   agentcard.Rule = "probe-unclear"
	ruleNotProbed agentcard.Rule = "probe-skipped"
)

// absentTask is the task that probes ask for. It is a UUID, as servers may
// require, and not one that a generator makes.
const absentTask = "00000000-0000-4000-8000-000000000000"

// A Network is how probes reach other machines.
type Network struct {
	// TLS says which roots to trust. With nil, they are the system's.
	TLS *tls.Config
}

// An outcome is what a call without credentials shows of an endpoint.
type outcome int

const (
	skipped  outcome = iota
	dead             // no agent of the declared kind is there
	unclear          // something answers, and tells nothing of authentication
	admitted         // the agent looked for the task
	refused          // it asked for credentials
)

// A reply is an outcome and its evidence, in our words and never the server's.
type reply struct {
	outcome outcome
	detail  string
}

// Probe asks each endpoint of each card, without credentials, for a task that
// does not exist. It reports those that are dead, and those whose answer
// contradicts the card's authentication.
func (n Network) Probe(ctx context.Context, r *Report) {
	defer r.settle()
	var calls sync.WaitGroup
	replies, budget := make([][]reply, len(r.Cards)), maxProbes
	for i, card := range r.Cards {
		replies[i] = make([]reply, len(card.Interfaces))
		for j, in := range card.Interfaces {
			if reason := whyNotProbe(in, r.dev, budget); reason != "" {
				replies[i][j] = reply{skipped, reason}
				continue
			}
			budget--
			calls.Go(func() { replies[i][j] = n.call(ctx, in, r.dev) })
		}
	}
	calls.Wait()
	for i, card := range r.Cards {
		card.judge(replies[i])
	}
}

func whyNotProbe(in agentcard.Interface, dev bool, budget int) string {
	switch isHTTP := strings.HasPrefix(in.URL, "http"); {
	case in.Loopback && !dev:
		// Or a card from anywhere could aim a request at this machine.
		return "it is on loopback, which needs --dev"
	case in.Binding != bindingGRPC && (!isHTTP || in.Binding != bindingJSONRPC && in.Binding != bindingREST):
		return "only JSONRPC and HTTP+JSON over HTTP, and GRPC, can be probed"
	case !isOld(in) && !strings.HasPrefix(in.ProtocolVersion, "1."):
		return "only A2A 0.x and 1.x can be probed"
	case budget == 0:
		return fmt.Sprintf("one run calls at most %d endpoints", maxProbes)
	}
	return ""
}

func isOld(in agentcard.Interface) bool { return strings.HasPrefix(in.ProtocolVersion, "0.") }

func (n Network) call(ctx context.Context, in agentcard.Interface, dev bool) reply {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if n.TLS != nil {
		config = n.TLS.Clone()
	}
	var wantsCertificate atomic.Bool
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		wantsCertificate.Store(true)
		return new(tls.Certificate), nil
	}
	var got reply
	var err error
	if in.Binding == bindingGRPC {
		got, err = callGRPC(ctx, in, config, dev)
	} else {
		got, err = callHTTP(ctx, in, config)
	}
	switch redirect, redirected := errors.AsType[*fetch.RedirectError](err); {
	case err == nil:
		return got
	case ctx.Err() != nil:
		return reply{dead, fmt.Sprintf("no answer within %s", probeTimeout)}
	case redirected && !redirect.Downgrade:
		return reply{unclear, err.Error()}
	case !redirected && wantsCertificate.Load():
		return reply{refused, "it requires a client certificate"}
	}
	return reply{dead, fmt.Sprintf("%.300s", secret.Redact(err.Error()))}
}

// judge turns the replies of a card's interfaces into findings.
func (c *Card) judge(replies []reply) {
	if c.facts == nil {
		c.warn(ruleNotProbed, c.Path, "no endpoint was called, as a node refuses the card", "correct its errors first")
		return
	}
	// Where some alternatives or skills are open and others not, either answer fits.
	open := c.facts.Accepts([]string{"none"})
	onlyOpen := open && len(c.facts.Auth) == 1
	least := refused
	for i, got := range replies {
		in := c.Interfaces[i]
		endpoint := fmt.Sprintf("%.200s (%.40s %s)", in.URL, in.Binding, in.ProtocolVersion)
		switch least = min(least, got.outcome); {
		case got.outcome == skipped:
			c.warn(ruleNotProbed, c.addresses[i], endpoint+" was not called: "+got.detail, "test it another way")
		case got.outcome == dead:
			c.fail(ruleDead, c.addresses[i], endpoint+" is dead: "+got.detail, "start the agent there, or correct the interface's URL, binding or version")
		case got.outcome == unclear:
			c.warn(ruleUnclear, c.addresses[i], endpoint+" gave no A2A answer: "+got.detail, "answer a task that does not exist with TaskNotFound, or ask for credentials")
		case got.outcome == admitted && !open:
			c.fail(ruleAuth, c.addresses[i], fmt.Sprintf("%s served a call without credentials, and the card requires %s", endpoint, c.facts.DescribeAuth()),
				"enforce authentication on every method, or take it off the card")
		case got.outcome == refused && onlyOpen:
			c.fail(ruleAuth, c.addresses[i], endpoint+" wants credentials, and the card declares none: "+got.detail,
				`declare them in "securitySchemes" and "securityRequirements"`)
		}
	}
	if least >= admitted {
		c.finished(ruleDead, ruleAuth)
	}
}
