// Package agentcall sends a message to an agent through its stable URL, and reads the reply, for
// "a2a-node call" and the MCP tool send_message.
//
// Its invariant: whatever a card or a reply says, every request is for a path under that URL, and a
// message is sent once.
package agentcall

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"

	"github.com/a2a-node/a2a-node/internal/fault"
	"github.com/a2a-node/a2a-node/internal/sdkclient"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/rpc"
)

// A Name is an agent's id, with a range of its versions or none.
type Name struct{ ID, Versions string }

// ParseName reads NAMESPACE/NAME[@RANGE]. The node checks the range.
func ParseName(text string) (Name, error) {
	id, versions, err := record.ParseAgentWithRange(strings.TrimSpace(text))
	return Name{id, versions}, err
}

// Namespace is the only one that can get a message for this name.
func (n Name) Namespace() string { return record.NamespaceOf(n.ID) }

// Config says how to reach an agent.
type Config struct {
	// Node is HOST:PORT of the API of a node on this machine.
	Node string
	// Header has the credentials for the agent.
	Header http.Header
	// MaxBytes bounds all that is read of the agent's card and replies.
	MaxBytes int64
}

// A Caller opens agents. It keeps its connections for a few seconds, and needs no closing.
type Caller struct{ connections *http.Transport }

// NewCaller returns one that uses no proxy.
func NewCaller() Caller { return Caller{&http.Transport{IdleConnTimeout: idleTimeout}} }

// An Agent takes one message at a time.
type Agent struct {
	id        string
	sdk       *a2aclient.Client
	transport *transport
}

// Open asks the node for an agent's card, and sends the agent nothing. Its error has the class
// [fault.ErrInvalid] or [fault.ErrNotFound] if the name is at fault.
func (c Caller) Open(ctx context.Context, name Name, config Config) (*Agent, error) {
	base, err := url.Parse(rpc.CallURL(config.Node, name.ID, name.Versions))
	if err != nil {
		return nil, err
	}
	t := &transport{base: base, next: c.connections, unread: config.MaxBytes, maxBytes: config.MaxBytes}
	web := &http.Client{Transport: t}
	card, err := fetchCard(ctx, web, base)
	if err != nil {
		return nil, err
	}
	t.header = config.Header
	sdk, err := sdkclient.NewFactory(web).CreateFromCard(ctx, card)
	if err != nil {
		return nil, fmt.Errorf("cannot call %s in A2A 0.3 or 1.0: %w", name.ID, err)
	}
	return &Agent{id: name.ID, sdk: sdk, transport: t}, nil
}

// fetchCard reads only what a call depends on, so that a field which the SDK refuses stops none.
func fetchCard(ctx context.Context, web *http.Client, base *url.URL) (*a2a.AgentCard, error) {
	ctx, cancel := context.WithTimeout(ctx, cardTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, base.String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := web.Do(request)
	if err != nil {
		return nil, explainNoCard(err, base.Host)
	}
	defer response.Body.Close()
	var card struct {
		SupportedInterfaces []a2a.AgentInterface
		Capabilities        struct{ Streaming bool }
	}
	if err := json.NewDecoder(response.Body).Decode(&card); err != nil {
		return nil, fmt.Errorf("%s answers with no card, so it may not be a node's API: %w", base.Host, err)
	}
	usable := &a2a.AgentCard{Capabilities: a2a.AgentCapabilities{Streaming: card.Capabilities.Streaming}}
	for _, endpoint := range card.SupportedInterfaces {
		usable.SupportedInterfaces = append(usable.SupportedInterfaces, &endpoint)
	}
	return usable, nil
}

// ErrNoNode is the class of errors from a [Caller.Open] that reached no node.
var ErrNoNode = errors.New("no node answers")

func explainNoCard(err error, node string) error {
	refused, ok := errors.AsType[*statusError](err)
	switch {
	case !ok:
		return fmt.Errorf("%w at %s (%w)", ErrNoNode, node, errors.Unwrap(err))
	case refused.status == http.StatusBadRequest:
		return fault.Errorf(fault.ErrInvalid, "%s", refused.message)
	case refused.status != http.StatusNotFound:
		return errors.New(refused.message)
	case strings.HasPrefix(refused.message, "nothing is at "):
		return fmt.Errorf("the node at %s is too old to forward calls: upgrade it", node)
	}
	return fault.Errorf(fault.ErrNotFound, "%s", refused.message)
}
