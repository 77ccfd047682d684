package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/a2a-node/a2a-node/client"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// An Agent is one result of a lookup, whichever way it was asked.
type Agent struct {
	ID, Status, Version, Digest, Node      string
	URL, Binding, ProtocolVersion, CardURL string
	VisibleTo                              []string
	Card                                   json.RawMessage
}

// Run runs a command such as "find" or "status" against the node, and returns its stdout.
func (n *Node) Run(ctx context.Context, args ...string) ([]byte, error) {
	args = slices.Concat(args, []string{"--api", n.API, "--token-file", n.tokenFile()})
	return output(n.binary.command(ctx, n.prefix, args...))
}

func (n *Node) tokenFile() string { return filepath.Join(n.DataDir, "api-token") }

// Get reads a path of the HTTP API, with no token. Any status but 200 is an error.
func (n *Node) Get(ctx context.Context, path string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+n.API+path, nil)
	if err != nil {
		return nil, err
	}
	return send(request)
}

// Publish posts a card, or an array of cards, and returns what the node acknowledged. A parameter is NAME=VALUE.
func (n *Node) Publish(ctx context.Context, cards []byte, parameters ...string) ([]Agent, error) {
	token, err := os.ReadFile(n.tokenFile())
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+n.API+"/v1/agents?"+strings.Join(parameters, "&"), bytes.NewReader(cards))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(string(token)))
	request.Header.Set("Content-Type", "application/json")
	return decodeAgents(send(request))
}

// Find looks agents up over HTTP, with a query such as "tag=fraud".
func (n *Node) Find(ctx context.Context, query string) ([]Agent, error) {
	return decodeAgents(n.Get(ctx, "/v1/agents?"+query))
}

// FindCLI looks agents up with the "find" command.
func (n *Node) FindCLI(ctx context.Context, flags ...string) ([]Agent, error) {
	return decodeAgents(n.Run(ctx, slices.Concat([]string{"find", "--json"}, flags)...))
}

// FindGRPC looks agents up over gRPC.
func (n *Node) FindGRPC(ctx context.Context, query *a2anodev1.Query) ([]Agent, error) {
	c, err := n.Client()
	if err != nil {
		return nil, err
	}
	defer c.Close()
	response, err := c.Find(ctx, &a2anodev1.FindRequest{Query: query})
	var agents []Agent
	for _, a := range response.GetAgents() {
		agents = append(agents, Agent{
			ID: a.Id, Status: a.Status, Version: a.Version, Digest: a.Digest, Node: a.Node,
			URL: a.Url, Binding: a.Binding, ProtocolVersion: a.ProtocolVersion, CardURL: a.CardUrl,
			VisibleTo: a.VisibleTo, Card: json.RawMessage(a.Card),
		})
	}
	return agents, err
}

// Client returns a gRPC client that may read. The caller closes it.
func (n *Node) Client() (*client.Client, error) {
	return client.New(client.Config{Address: n.API})
}

// Status is the node's own account of itself.
func (n *Node) Status(ctx context.Context) (*a2anodev1.Status, error) {
	c, err := n.Client()
	if err != nil {
		return nil, err
	}
	defer c.Close()
	return c.Status(ctx)
}

func send(request *http.Request) ([]byte, error) {
	response, err := (&http.Client{Timeout: patience}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s %s: %s: %s", request.Method, request.URL, response.Status, body)
	}
	return body, err
}

func decodeAgents(body []byte, err error) ([]Agent, error) {
	if err != nil {
		return nil, err
	}
	var answer struct{ Agents []Agent }
	err = json.Unmarshal(body, &answer)
	return answer.Agents, err
}
