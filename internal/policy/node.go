package policy

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

func errorAt(node *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("line %d: %w", node.Line, fmt.Errorf(format, args...))
}

// resolve follows an alias, which cannot lead to another.
func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null"
}

// mapping returns the values of a mapping that may have only the known keys.
func mapping(node *yaml.Node, what string, known ...string) (map[string]*yaml.Node, error) {
	node = resolve(node)
	if node.Kind != yaml.MappingNode {
		return nil, errorAt(node, `%s needs keys with values, such as "%s: …"`, what, known[0])
	}
	values := make(map[string]*yaml.Node)
	for pair := range slices.Chunk(node.Content, 2) {
		key := resolve(pair[0]).Value
		switch {
		case !slices.Contains(known, key):
			return nil, errorAt(pair[0], "unknown key %.80q: %s takes %s", key, what, strings.Join(known, ", "))
		case values[key] != nil:
			return nil, errorAt(pair[0], "the key %q is repeated: give it once, and start each rule with \"- \"", key)
		}
		values[key] = resolve(pair[1])
	}
	return values, nil
}

// list returns the items of a list. A key that is absent or bare has none.
func list(node *yaml.Node, key string) ([]*yaml.Node, error) {
	switch {
	case node == nil || isNull(node):
		return nil, nil
	case node.Kind != yaml.SequenceNode:
		return nil, errorAt(node, `%s needs a list: start each item with "- ", or put them in [brackets]`, key)
	}
	return node.Content, nil
}

// scalar returns a value as it is written, so that 1.10 and no stay text.
func scalar(node *yaml.Node, key string) (string, error) {
	node = resolve(node)
	value := strings.TrimSpace(node.Value)
	switch {
	case node.Kind != yaml.ScalarNode:
		return "", errorAt(node, "%s takes one value: write a rule for each", key)
	case node.Style&yaml.TaggedStyle != 0:
		return "", errorAt(node, "YAML reads %.80q as a type: put the value in quotes", node.Tag)
	case isNull(node) || value == "":
		return "", errorAt(node, "%s has no value: give it one", key)
	}
	return value, nil
}
