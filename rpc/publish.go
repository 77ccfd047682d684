package rpc

import (
	"context"
	"errors"
	"time"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/agentcard/secret"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/rpc/apierror"
)

// PublishOptions are the options of a publish. A zero TTL means no limit.
type PublishOptions struct {
	TTL          time.Duration
	Weight       record.Weight
	AllowSecrets bool
	// VisibleTo, unless it is empty, makes the cards private.
	VisibleTo []string
}

// Publish publishes all the cards in data, or none.
func (s *Service) Publish(c Caller, data []byte, options PublishOptions) (*a2anodev1.PublishResponse, error) {
	if int64(len(data)) > OpPublish.MaxRequest.Size {
		return nil, OpPublish.MaxRequest.Err
	}
	cards, err := agentcard.ReadAll(data)
	switch {
	case errors.Is(err, agentcard.ErrTooLarge):
		return nil, err
	case err != nil:
		return nil, apierror.New(apierror.Invalid, "%v", err)
	}
	if !options.AllowSecrets {
		if err := checkSecrets(cards); err != nil {
			return nil, err
		}
	}
	matches, err := s.node.Publish(cards, options.TTL, options.Weight, options.VisibleTo...)
	if err != nil {
		return nil, err
	}
	return &a2anodev1.PublishResponse{Agents: agentMessages(c, matches, "")}, nil
}

func checkSecrets(cards []*agentcard.Card) error {
	for _, card := range cards {
		if err := secret.Check(card.Original()); err != nil {
			return apierror.New(apierror.Invalid, "cannot publish %s: %v\n  if that is no secret, add --allow-secrets, or allowSecrets=true in the API", card.Name(), err)
		}
	}
	return nil
}

// Withdraw withdraws an instance, as [Node.Withdraw] does.
func (s *Service) Withdraw(_ Caller, id, node string) (*a2anodev1.WithdrawResponse, error) {
	if err := s.node.Withdraw(id, node); err != nil {
		return nil, err
	}
	return &a2anodev1.WithdrawResponse{}, nil
}

// Drain has this node's instances get no new calls, or get them again.
func (s *Service) Drain(ctx context.Context, _ Caller, request *a2anodev1.DrainRequest) (*a2anodev1.DrainResponse, error) {
	switch wait := request.GetWait(); {
	case len(request.ProtoReflect().GetUnknown()) > 0:
		return nil, errUnknownField
	case wait == nil:
	case !wait.IsValid() || wait.AsDuration() <= 0 || wait.AsDuration() > maxDrainWait:
		return nil, apierror.New(apierror.Invalid, "wait is out of range: give a positive duration of at most %s, or leave it out", maxDrainWait)
	case request.GetUndo():
		return nil, apierror.New(apierror.Invalid, "an undo has no tasks to wait for: leave wait out")
	}
	return s.node.Drain(ctx, request.GetAgent(), request.GetUndo(), request.GetWait().AsDuration())
}
