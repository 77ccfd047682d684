package fulltext_test

import (
	"fmt"
	"log"
	"slices"

	"github.com/a2a-node/a2a-node/cardstore/fulltext"
)

func Example() {
	var index fulltext.Index
	texts := []string{"Scores payments for fraud", "Refunds payments", "Forecasts the weather"}
	for _, text := range texts {
		index.Add(fulltext.NewDocument(slices.Values([]fulltext.Field{{Text: text}})))
	}
	query, err := fulltext.ParseQuery("score a payment")
	if err != nil {
		log.Fatal(err)
	}
	for first, scores := range index.Scores(index.Rank(query)) {
		for i, score := range scores {
			fmt.Printf("%.2f %s\n", score, texts[int(first)+i])
		}
	}
	// Output:
	// 1.30 Scores payments for fraud
	// 0.50 Refunds payments
	// 0.00 Forecasts the weather
}
