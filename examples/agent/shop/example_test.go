package shop_test

import (
	"context"
	"fmt"
	"net/http/httptest"

	"github.com/a2a-node/a2a-node/examples/agent/shop"
)

func ExampleAsk() {
	scorer := shop.Scorer("eu-2")
	server := httptest.NewUnstartedServer(nil)
	url := "http://" + server.Listener.Addr().String()
	server.Config.Handler = scorer.Handler(url)
	server.Start()
	defer server.Close()

	fmt.Println(shop.Ask(context.Background(), scorer.Card(url), "900"))
	// Output: high risk, says eu-2 <nil>
}
