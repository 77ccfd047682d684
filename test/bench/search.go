package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/a2a-node/a2a-node/test/e2e"
)

const searchResults = 5

func measureSearch(ctx context.Context, l *lab) ([]row, error) {
	c, err := l.sharedCatalog(ctx)
	if err != nil {
		return nil, err
	}
	calls := searchCalls(10_000)
	node, answer, err := l.httpContender(ctx, "node", c.reader.API, calls, c.reader.PID())
	if err != nil {
		return nil, err
	}
	bare, err := l.httpCeiling(ctx, calls, answer)
	if err != nil {
		return nil, err
	}
	err = l.contest(ctx, node, bare)
	return node.against(bare, "Text search among 10,000, five results", atLeast(0.3)), err
}

// searchCalls returns searches of two or three words, drawn as often as cards
// use them. The first is a common one, so that there are always five results.
func searchCalls(count int) []httpCall {
	asker := newAuthor(-1, -1)
	calls := make([]httpCall, count)
	for i := range calls {
		var words []string
		for len(words) < 2+i%2 {
			word := asker.keyword()
			if !slices.Contains(words, word) && (len(words) > 0 || slices.Contains(asker.content, word)) {
				words = append(words, word)
			}
		}
		query := url.Values{"q": {strings.Join(words, " ")}, "limit": {strconv.Itoa(searchResults)}}
		calls[i] = httpCall{method: http.MethodGet, path: "/v1/agents?" + query.Encode(), check: func(body []byte) error {
			return checkSearch(words, body)
		}}
	}
	return calls
}

// checkSearch wants five cards that each hold one of the words, in some form.
func checkSearch(words []string, body []byte) error {
	found, err := decodeAnswer(body)
	if err != nil {
		return err
	}
	relevant := slices.DeleteFunc(found.Agents, func(a e2e.Agent) bool {
		card := bytes.ToLower(a.Card)
		return !slices.ContainsFunc(words, func(word string) bool {
			stem := word[:max(3, len(word)-4)]
			return bytes.Contains(card, []byte(stem))
		})
	})
	if len(relevant) != searchResults {
		return fmt.Errorf("a search for %q gives %d cards that hold any of it, want %d", words, len(relevant), searchResults)
	}
	return nil
}
