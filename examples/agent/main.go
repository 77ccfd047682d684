// Agent runs one of the shop's A2A agents, or calls one. It is the agent beside
// each node in docker-compose.yml.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/http"
	"net/url"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"

	"github.com/a2a-node/a2a-node/client"
	"github.com/a2a-node/a2a-node/examples/agent/shop"
)

const usage = `usage:
  agent scorer URL    serve the fraud scorer at URL, such as http://127.0.0.1:8000
  agent desk URL      serve the refund desk, which finds a scorer through its node
  agent ask URL TEXT  give the agent at URL a task, and print its answer
  agent check URL     exit 0 if the agent at URL serves its card

Put -listen ADDR first to serve on another address than that of the URL`

const timeout = 10 * time.Second

func main() {
	flag.Usage = func() { fmt.Fprintln(os.Stderr, usage) }
	listen := flag.String("listen", "", "")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *listen, flag.Args())
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, listen string, args []string) error {
	if len(args) < 2 {
		return errors.New(usage)
	}
	base, err := url.Parse(args[1])
	if err != nil || base.Scheme != "http" || base.Port() == "" {
		return fmt.Errorf("%q is not a URL of the form http://HOST:PORT", args[1])
	}
	switch command, text := args[0], args[2:]; {
	case command == "scorer" && len(text) == 0:
		return serve(ctx, shop.Scorer(base.Hostname()), base.Host, listen)
	case command == "desk" && len(text) == 0:
		return serve(ctx, shop.Desk(client.DefaultAddress, log.Printf), base.Host, listen)
	case command == "ask" && len(text) == 1, command == "check" && len(text) == 0:
		return call(ctx, base.String(), text)
	}
	return errors.New(usage)
}

func serve(ctx context.Context, agent shop.Agent, host, listen string) error {
	server := &http.Server{Addr: cmp.Or(listen, host), Handler: agent.Handler("http://" + host), ReadHeaderTimeout: timeout}
	context.AfterFunc(ctx, func() { server.Close() })
	if err := server.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// call fetches an agent's card, and then gives it the tasks, if any.
func call(ctx context.Context, baseURL string, tasks []string) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	card, err := agentcard.DefaultResolver.Resolve(ctx, baseURL)
	if err != nil {
		return err
	}
	for _, task := range tasks {
		answer, err := shop.Ask(ctx, card, task)
		if err != nil {
			return err
		}
		fmt.Println(answer)
	}
	return nil
}
