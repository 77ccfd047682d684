package agentcard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// genericWords fit the work of any agent.
const genericWords = " a action actions agent ai all an analyse analyze and any anything assist assistant basic call chat command content data default do " +
	"everything execute function general generic get handle handler help helper info information input item items job main manage message messages " +
	"misc operation output perform process processing processor purpose query request requests respond response run service skill stuff task tasks " +
	"the thing things tool tools util utility work "

// A placedSkill is a skill and where its card has it.
type placedSkill struct {
	at    route
	skill object
}

// placedSkills lists the skills that upgradeSkills reads.
func placedSkills(card object) []placedSkill {
	var all []placedSkill
	if keyed, ok := card["skills"].(object); ok && isKeyed(keyed) {
		for _, id := range keyed.keys() {
			all = append(all, placedSkill{route{"skills", id}, keyed[id].(object)})
		}
		return all
	}
	for i, v := range asList(card["skills"]) {
		switch v := v.(type) {
		case object:
			all = append(all, placedSkill{route{"skills", i}, v})
		case string:
			all = append(all, placedSkill{route{"skills", i}, object{"name": v}})
		}
	}
	return all
}

func (l *linter) lintSkills() {
	l.run(ruleNoSkills)
	skills := placedSkills(l.card)
	if len(skills) == 0 {
		l.fail(ruleNoSkills, route{"skills"}, "the card has no skills", `add "skills", each with an "id", a "name", a "description" and "tags"`)
		return
	}
	l.run(ruleTags, ruleExamples, ruleBroad)
	for _, s := range skills {
		id, name := s.skill.text("id"), s.skill.text("name")
		label := fmt.Sprintf("the skill %.80q", cmp.Or(id, name))
		if !hasContent(s.skill["tags"]) {
			l.warn(ruleTags, s.at.To("tags"), label+" has no tags", "add the words that callers filter by")
		}
		if !hasContent(s.skill["examples"]) {
			l.warn(ruleExamples, s.at.To("examples"), label+" has no examples", "add a request or two as a caller would word them")
		}
		// An id of one word, such as "chat", is only a key when the name says more.
		if isBroad(cmp.Or(name, id)) || isBroad(id) && len(Words(id)) > 1 {
			l.warn(ruleBroad, s.at, label+" could be any agent's", `name what it does and to what, as in "score_card_fraud"`)
		}
	}
}

func hasContent(v any) bool {
	return slices.ContainsFunc(asList(v), func(element any) bool {
		text, isText := element.(string)
		return !isEmpty(element) && (!isText || strings.TrimSpace(text) != "")
	})
}

func isBroad(label string) bool {
	words := Words(label)
	return len(words) > 0 && !slices.ContainsFunc(words, func(word string) bool {
		return !strings.Contains(genericWords, " "+word+" ")
	})
}

// Words splits a skill's id, name or prose into lower-case words, at camel case
// too.
func Words(text string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range text {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(r)
		previous = r
	}
	return strings.FieldsFunc(NameOf(spaced.String()), func(r rune) bool { return r == '-' })
}
