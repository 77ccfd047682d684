package client_test

import (
	"context"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/a2a-node/a2a-node/client"
	"github.com/a2a-node/a2a-node/examples/agent/shop"
	"github.com/a2a-node/a2a-node/internal/node"
	"github.com/a2a-node/a2a-node/internal/source"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/signing/ca"
)

// From "who can score a refund?" to a verified call.
func ExampleClient_Connect() {
	ctx := context.Background()
	address, stop := startScorerAndNode()
	defer stop()

	sidecar := must(client.New(client.Config{Address: address}))
	defer sidecar.Close()
	scorer := must(sidecar.Connect(ctx, &a2anodev1.Query{Text: "score a refund", Namespaces: []string{"payments"}}))
	message := a2a.NewMessage(a2a.MessageRoleUser, a2a.NewTextPart("900"))
	result := must(scorer.SendMessage(ctx, &a2a.SendMessageRequest{Message: message}))

	fmt.Println(scorer.Agent.GetId())
	fmt.Println(result.(*a2a.Task).Status.Message.Parts[0].Text())
	// Output:
	// payments/fraud-scorer
	// high risk, says eu-1
}

// startScorerAndNode stands in for an agent and "a2a-node run".
func startScorerAndNode() (api string, stop func()) {
	scorer := httptest.NewUnstartedServer(nil)
	scorer.Config.Handler = shop.Scorer("eu-1").Handler("http://" + scorer.Listener.Addr().String())
	scorer.Start()

	dir := must(os.MkdirTemp("", "example"))
	config := node.Config{
		Credential: filepath.Join(dir, "payments.pem"), DataDir: dir, Name: "eu-1", Sources: []source.Spec{{Location: scorer.URL}},
		Peer: must(net.Listen("tcp", "127.0.0.1:0")), API: must(net.Listen("tcp", "127.0.0.1:0")),
	}
	credential := must(must(ca.NewAuthority("acme", time.Now())).Issue(ca.Request{Namespace: "payments"}, time.Now()))
	must(0, credential.WriteFile(config.Credential))

	ctx, cancel := context.WithCancel(context.Background())
	n, done := must(node.Open(ctx, config)), make(chan error)
	go func() { done <- n.Run(ctx) }()
	return config.API.Addr().String(), func() {
		cancel()
		must(0, <-done)
		scorer.Close()
		must(0, os.RemoveAll(dir))
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
