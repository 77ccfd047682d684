package history

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A Change is one difference between two versions of a card.
type Change struct {
	// Path is a JSON path, such as $.skills[0].tags[1]. For what was removed it
	// leads into the old card, and otherwise into the new.
	Path string `json:"path"`
	// Old is empty for what was added, and New for what was removed.
	Old jsontext.Value `json:"old,omitzero"`
	New jsontext.Value `json:"new,omitzero"`
}

// absent stands for the missing side of a change, since nil is JSON's null.
type absent struct{}

// A diff lists the first changes, and counts the rest.
type diff struct {
	changes []Change
	more    int
}

// compareCards compares two cards as their authors wrote them. As with digests,
// spacing, key order and signatures make no difference.
func compareCards(before, after []byte) (diff, error) {
	var cards [2]map[string]any
	for i, original := range [][]byte{before, after} {
		text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), original)
		if err != nil {
			return diff{}, err
		}
		if err := json.Unmarshal(text, &cards[i]); err != nil {
			return diff{}, err
		}
		delete(cards[i], "signatures")
	}
	var d diff
	d.objects("$", cards[0], cards[1])
	return d, nil
}

func (d *diff) values(path string, before, after any) {
	switch before := before.(type) {
	case map[string]any:
		if after, ok := after.(map[string]any); ok {
			d.objects(path, before, after)
			return
		}
	case []any:
		if after, ok := after.([]any); ok {
			d.arrays(path, before, after)
			return
		}
	}
	switch {
	case reflect.DeepEqual(before, after):
	case len(d.changes) == maxChanges:
		d.more++
	default:
		d.changes = append(d.changes, Change{Path: path, Old: encodeValue(before), New: encodeValue(after)})
	}
}

func (d *diff) objects(path string, before, after map[string]any) {
	member := func(object map[string]any, name string) any {
		if value, ok := object[name]; ok {
			return value
		}
		return absent{}
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		d.values(path+selector(name), member(before, name), member(after, name))
	}
}

// arrays passes over a common end, so that one insertion is one change.
func (d *diff) arrays(path string, before, after []any) {
	for len(before) > 0 && len(after) > 0 && reflect.DeepEqual(before[len(before)-1], after[len(after)-1]) {
		before, after = before[:len(before)-1], after[:len(after)-1]
	}
	element := func(array []any, i int) any {
		if i < len(array) {
			return array[i]
		}
		return absent{}
	}
	for i := range max(len(before), len(after)) {
		d.values(fmt.Sprintf("%s[%d]", path, i), element(before, i), element(after, i))
	}
}

func selector(name string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
	if runes := []rune(name); len(runes) > maxNameLength {
		name = string(runes[:maxNameLength]) + "…"
	}
	if name != "" && strings.Trim(name, plain) == "" {
		return "." + name
	}
	return "[" + string(encodeValue(name)) + "]"
}

func encodeValue(value any) jsontext.Value {
	if _, ok := value.(absent); ok {
		return nil
	}
	text, _ := json.Marshal(value, json.Deterministic(true)) // It was decoded from JSON.
	return text
}
