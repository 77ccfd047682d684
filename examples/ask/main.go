// Ask finds an agent through the local node, sends it a message and prints the reply.
//
//	go run ./examples/ask payments 'score a payment' 900
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"regexp"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/a2a-node/a2a-node/client"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 4 {
		log.Fatal("usage: ask NAMESPACE NEED MESSAGE")
	}
	if err := ask(context.Background(), os.Args[1], os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
}

func ask(ctx context.Context, namespace, need, text string) error {
	node, err := client.New(client.Config{})
	if err != nil {
		return err
	}
	defer node.Close()
	// Any team can publish any text, so the query names the one that may get the message.
	agent, err := node.Connect(ctx, &a2anodev1.Query{Text: need, Namespaces: []string{namespace}})
	if err != nil {
		return err
	}
	defer agent.Destroy() //nolint:errcheck // The program is ending.
	result, err := agent.SendMessage(ctx, &a2a.SendMessageRequest{Message: a2a.NewMessage(a2a.MessageRoleUser, a2a.NewTextPart(text))})
	if err != nil {
		return err
	}
	switch result := result.(type) {
	case *a2a.Message:
		show(result.Parts)
	case *a2a.Task:
		for _, artifact := range result.Artifacts {
			show(artifact.Parts)
		}
		if result.Status.Message != nil {
			show(result.Status.Message.Parts)
		}
		if result.Status.State != a2a.TaskStateCompleted {
			return fmt.Errorf("the task is in %q", result.Status.State)
		}
	}
	return nil
}

// controls are what an agent's text could steer the terminal with.
var controls = regexp.MustCompile(`[^\P{Cc}\n\t]`)

func show(parts []*a2a.Part) {
	for _, part := range parts {
		fmt.Println(controls.ReplaceAllString(part.Text(), "\ufffd"))
	}
}
