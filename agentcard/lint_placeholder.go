package agentcard

import (
	"slices"
	"strings"

	"github.com/a2a-node/a2a-node/agentcard/internal/ascii"
)

// placeholderIn returns the part of an endpoint that a template left for its user
// to fill in, or "".
func placeholderIn(e endpoint) string {
	labels := strings.Split(e.host, ".")
	if slices.ContainsFunc(labels, isPlaceholderLabel) || isPlaceholderDomain(e.name()) {
		return e.host
	}
	for part := range strings.FieldsFuncSeq(e.rest, func(r rune) bool { return strings.ContainsRune("/?&=#", r) }) {
		if isPlaceholderSegment(part) {
			return part
		}
	}
	return ""
}

// isPlaceholderSegment is stricter than isPlaceholderLabel, since a path may well
// have words such as "track-your-order".
func isPlaceholderSegment(part string) bool {
	return strings.ContainsAny(part, "<{") || ascii.HasAnyPrefix(strings.ToLower(part), "%7b", "%3c", "your-", "your_") ||
		part[0] == '$' && ascii.IsVariableName(strings.Trim(part, "$%")) || isConstantName(part) && hasPlaceholderWord(part)
}

func isPlaceholderLabel(label string) bool {
	return isConstantName(label) && strings.Contains(label, "_") || hasPlaceholderWord(label)
}

// isConstantName reports whether text is written as SERVICE_HOST is.
func isConstantName(text string) bool {
	return text == strings.ToUpper(text) && text != strings.ToLower(text)
}

// hasPlaceholderWord knows "your-host", "REPLACE_ME" and "PROJECT_ID", and not
// "yourkit" or "todo-agent".
func hasPlaceholderWord(text string) bool {
	words := strings.FieldsFunc(strings.ToLower(text), ascii.IsWordGap)
	joined := strings.Join(words, "")
	if len(words) == 0 {
		return false
	}
	if words[0] == "your" || slices.Contains(words, "placeholder") || ascii.ContainsAny(joined, "xxxx", "changeme", "replaceme", "replacethis", "replacewith") {
		return true
	}
	if noun, ok := strings.CutPrefix(joined, "your"); ok {
		return ascii.HasAnyPrefix(noun, "domain", "host", "server", "service", "company", "org", "agent", "app", "site", "project", "url", "name")
	}
	return isConstantName(text) && (slices.Contains([]string{"todo", "tbd", "fixme", "host", "hostname", "domain"}, joined) ||
		len(words) > 1 && slices.Contains([]string{"here", "id", "name", "host", "url"}, words[len(words)-1]))
}

// isPlaceholderDomain leaves out the subdomains of example.com, which documentation
// and tests use for cards that are otherwise whole.
func isPlaceholderDomain(name string) bool {
	return strings.HasSuffix(name, ".invalid") || slices.Contains([]string{
		"example.com", "example.org", "example.net", "mydomain.com", "my-domain.com", "todo", "tbd", "hostname",
	}, strings.TrimPrefix(name, "www."))
}
