package mcptools

import (
	"context"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/a2a-node/a2a-node/agentcard"
)

type cardInput struct {
	ID          string `json:"id" jsonschema:"The id that find_agents gave, such as payments/fraud-scorer."`
	SkillOffset uint32 `json:"skillOffset,omitempty" jsonschema:"How many skills to skip: the nextSkillOffset of the last result."`
}

type cardOutput struct {
	Notice          string `json:"notice"`
	Agent           agent  `json:"agent"`
	NextSkillOffset int    `json:"nextSkillOffset,omitzero" jsonschema:"Present when the card has more skills."`
	Hint            string `json:"hint,omitempty" jsonschema:"The node's advice on what to do next."`
}

func cardTool() *mcp.Tool {
	return &mcp.Tool{
		Name: "get_agent_card", Title: "Get an agent's card", InputSchema: schemaOf[cardInput](),
		Description: "Read one A2A agent's card: its endpoints, the authentication that it needs, its media types, and its skills with examples. " +
			"Use it after find_agents, to confirm a choice and learn how to call the agent. A long card is cut, and the result says so. " + notice,
	}
}

func getCard(ctx context.Context, directory Directory, in cardInput) (cardOutput, error) {
	found, err := directory.Get(ctx, strings.TrimSpace(in.ID))
	if err != nil {
		return cardOutput{}, err
	}
	skipped := int(in.SkillOffset)
	shown, err := present(found.GetAgent(), cardBudget, func(b *budget, facts *agentcard.Facts) card { return detail(b, facts, skipped) })
	if err != nil {
		return cardOutput{}, err
	}
	out := cardOutput{Notice: notice, Agent: shown}
	switch next, count := skipped+len(shown.Card.Skills), shown.Card.SkillCount; {
	case skipped > 0 && skipped >= count:
		out.Hint = fmt.Sprintf("skillOffset is past the last of the card's %d skills.", count)
	case next < count:
		out.NextSkillOffset = next
		out.Hint = fmt.Sprintf("The card is cut after skill %d of %d. For more, call again with nextSkillOffset as skillOffset.", next, count)
	case shown.Cut:
		out.Hint = "Some long values or lists are cut. The whole card is at cardUrl."
	}
	return out, nil
}

// detail shows a card, less its first skills.
func detail(b *budget, facts *agentcard.Facts, skipped int) (shown card) {
	b.within(headBudget, func(b *budget) {
		shown = outline(b, facts, facts.Interfaces, proseSize)
		shown.Auth = list(b, listBudget, facts.Auth, func(b *budget, kinds []string) []string {
			b.left -= len(encode(kinds)) // The words are ours, and half an alternative would mislead.
			return kinds
		})
		shown.Capabilities = b.texts(facts.Capabilities, urlSize)
		shown.InputModes = b.texts(facts.InputModes, wordSize)
		shown.OutputModes = b.texts(facts.OutputModes, wordSize)
	})
	for _, s := range facts.Skills[min(skipped, len(facts.Skills)):] {
		if b.left < skillBudget { // It will have more bytes on the next page.
			b.cut = true
			break
		}
		b.within(skillBudget, func(b *budget) { shown.Skills = append(shown.Skills, showSkill(b, s)) })
		b.left -= len(`{},`)
	}
	return shown
}

func showSkill(b *budget, s agentcard.Skill) skill {
	return skill{
		ID:          b.text(s.ID, wordSize),
		Name:        b.text(s.Name, wordSize),
		Description: b.text(s.Description, proseSize),
		Tags:        b.texts(s.Tags, wordSize),
		Examples:    b.texts(s.Examples, sentenceSize),
	}
}
