// Command pagedriver times the web page in headless Chromium, for the benchmark's measure "features".
// test/bench/viadrivers.go has the protocol.
package main

import (
	"bufio"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

//go:embed use.js
var use string

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, cancel := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.NoSandbox, chromedp.Flag("no-proxy-server", true), chromedp.WindowSize(1440, 860))...)
	defer cancel()
	ctx, closeTab := chromedp.NewContext(ctx)
	defer closeTab()

	var shown string
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		var request struct{ Feature, URL string }
		if err := json.Unmarshal(lines.Bytes(), &request); err != nil {
			return err
		}
		page := "http://" + os.Getenv("A2A_NODE_API") + "/"
		if request.URL != "" {
			page = request.URL // A page may fetch only from its own origin.
		}
		if page != shown || strings.HasPrefix(request.Feature, "open") {
			if err := chromedp.Do(ctx, chromedp.Navigate("about:blank"), chromedp.Navigate(page)); err != nil {
				return err
			}
			shown = page
		}
		reply, err := chromedp.Run(ctx, chromedp.Evaluate[string](fmt.Sprintf("(async () => { %s; return use(%s) })()", use, lines.Text()),
			func(p *runtime.EvaluateParams) { p.AwaitPromise = new(true) }))
		if err != nil {
			return err
		}
		fmt.Println(reply)
	}
	return lines.Err()
}
