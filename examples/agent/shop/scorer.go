package shop

import (
	"context"
	"fmt"
	"strconv"

	"github.com/a2aproject/a2a-go/v2/a2a"
)

const riskyAmount = 500 // dollars

// Scorer is a replica of the fraud scorer. Its answers name it, so a caller can
// tell which one did the work.
func Scorer(replica string) Agent {
	return Agent{
		Name: "Fraud Scorer", Version: "2.1.0",
		Skill: a2a.AgentSkill{
			ID: "score-refund", Name: "Score a refund", Tags: []string{"fraud", "scoring"},
			Description: "Rates the risk of a refund, given its amount in dollars.",
		},
		Work: func(_ context.Context, request string) (string, error) {
			amount, err := strconv.Atoi(request)
			if err != nil {
				return "", fmt.Errorf("%q is not a whole number of dollars", request)
			}
			if amount >= riskyAmount {
				return "high risk, says " + replica, nil
			}
			return "low risk, says " + replica, nil
		},
	}
}
