package policy

import (
	"cmp"
	"strings"

	"github.com/a2a-node/a2a-node/audience"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/unicode/norm"
	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/agentcard"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

func readRules(root *yaml.Node, text string) (*peerv1.Rules, error) {
	sections, err := mapping(root, "a policy", "block", "reserve")
	if err != nil {
		return nil, err
	}
	rules, room := &peerv1.Rules{Text: text}, maxRulesSize-len(text)
	if rules.Block, err = readEach(sections["block"], "block", readBlock, &room); err != nil {
		return nil, err
	}
	if rules.Reserve, err = readEach(sections["reserve"], "reserve", readReserve, &room); err != nil {
		return nil, err
	}
	return rules, nil
}

// readEach reads a section's rules, and takes their size from room.
func readEach[Rule proto.Message](section *yaml.Node, key string, read func(*yaml.Node) (Rule, error), room *int) ([]Rule, error) {
	items, err := list(section, key)
	if err != nil {
		return nil, err
	}
	rules := make([]Rule, len(items))
	for i, item := range items {
		if rules[i], err = read(item); err != nil {
			return nil, err
		}
		if *room -= proto.Size(rules[i]) + ruleOverhead; *room < 0 {
			return nil, errorAt(item, "with its aliases written out, the policy is larger than the limit of %d KiB: use fewer", maxRulesSize>>10)
		}
	}
	return rules, nil
}

func readBlock(node *yaml.Node) (*peerv1.Block, error) {
	values, err := mapping(node, "a block rule", "agent", "digest", "namespace")
	if err != nil {
		return nil, err
	}
	if values["namespace"] != nil {
		if values["agent"] != nil || values["digest"] != nil {
			return nil, errorAt(node, `a rule that blocks a namespace names no agent or digest: start each rule with "-"`)
		}
		namespace, err := readNamespace(values["namespace"])
		return &peerv1.Block{Namespace: namespace}, err
	}
	if values["agent"] == nil {
		return nil, errorAt(node, `the rule names no agent: add "agent: NAMESPACE/NAME", or "namespace: NAME"`)
	}
	block := new(peerv1.Block)
	if block.Agent, err = readAgent(values["agent"]); err != nil {
		return nil, err
	}
	if values["digest"] != nil {
		block.Digest, err = readDigest(values["digest"])
	}
	return block, err
}

// readAgent takes only a handle, or an id in normal form. To normalize "payments/fraud-*"
// would block one agent that does not exist, where its author meant many.
func readAgent(node *yaml.Node) (string, error) {
	agent, err := scalar(node, "agent")
	if err != nil {
		return "", err
	}
	if audience.LooksLikeHandle(agent) {
		if _, ok := audience.ParseHandle(agent); !ok || record.CheckAnyNamespace(record.NamespaceOf(agent)) != nil {
			return "", errorAt(node, "%.200q is not a whole handle of a private agent: copy it again, as one line", agent)
		}
		return agent, nil
	}
	agent = norm.NFC.String(agent)
	namespace, name, err := record.ParseAgent(agent)
	switch id := namespace + "/" + name; {
	case strings.ContainsAny(agent, "*?"):
		return "", errorAt(node, "%.200q is a pattern, and a rule names one agent: write a rule for each, or block the namespace", agent)
	case err != nil:
		return "", errorAt(node, "%w", err)
	case id != agent:
		return "", errorAt(node, "%.200q is not an agent's id as lookups show it: did you mean %.200q?", agent, id)
	}
	return agent, nil
}

func readDigest(node *yaml.Node) ([]byte, error) {
	text, err := scalar(node, "digest")
	if err != nil {
		return nil, err
	}
	digest, err := agentcard.ParseDigest(text)
	if err != nil {
		return nil, errorAt(node, "%w", err)
	}
	return digest[:], nil
}

func readReserve(node *yaml.Node) (*peerv1.Reserve, error) {
	values, err := mapping(node, "a reserve rule", "tag", "skill", "namespaces")
	if err != nil {
		return nil, err
	}
	reserve := new(peerv1.Reserve)
	switch tag, skill := values["tag"], values["skill"]; {
	case (tag == nil) == (skill == nil):
		err = errorAt(node, "a reserve rule names a tag or a skill, and not both")
	case tag != nil:
		reserve.Tag, err = scalar(tag, "tag")
	default:
		reserve.Skill, err = scalar(skill, "skill")
	}
	if err != nil {
		return nil, err
	}
	owners := values["namespaces"]
	if owners == nil || isNull(owners) {
		return nil, errorAt(cmp.Or(owners, node), `the rule names no namespaces: add "namespaces: [NAME]", or "namespaces: []" to let none advertise it`)
	}
	reserve.Namespaces, err = readNamespaces(owners)
	return reserve, err
}

func readNamespaces(node *yaml.Node) ([]string, error) {
	items, err := list(node, "namespaces")
	if err != nil {
		return nil, err
	}
	namespaces := make([]string, len(items))
	for i, item := range items {
		if namespaces[i], err = readNamespace(item); err != nil {
			return nil, err
		}
	}
	return namespaces, nil
}

func readNamespace(node *yaml.Node) (string, error) {
	namespace, err := scalar(node, "a namespace")
	if err != nil {
		return "", err
	}
	if err := record.CheckAnyNamespace(namespace); err != nil {
		return "", errorAt(node, "%w", err)
	}
	return namespace, nil
}
