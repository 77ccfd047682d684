package agentcall

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
)

// messageText has a line for each part. It is empty for the caller's own message, which some agents send back.
func messageText(message *a2a.Message) string {
	if message == nil || message.Role == a2a.MessageRoleUser {
		return ""
	}
	var lines []string
	for _, part := range message.Parts {
		if text, _ := partText(part); text != "" {
			lines = append(lines, text)
		}
	}
	return strings.Join(lines, "\n")
}

// artifactText is what parts add to the text before them. Those of text run on, since a stream's
// chunks become the parts of its artifact.
func artifactText(before string, parts a2a.ContentParts) string {
	var all strings.Builder
	for _, part := range parts {
		text, isLine := partText(part)
		if isLine {
			text = lineBreakAfter(before) + text + "\n"
		}
		if all.WriteString(text); text != "" {
			before = text
		}
	}
	return all.String()
}

func lineBreakAfter(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return ""
	}
	return "\n"
}

// partText gives data as JSON and names a file, each for a line of its own.
func partText(part *a2a.Part) (text string, isLine bool) {
	if part == nil {
		return "", false
	}
	file := strings.Join(strings.Fields("file "+part.Filename+" "+part.MediaType), " ")
	switch content := part.Content.(type) {
	case a2a.Data:
		var data strings.Builder
		encoder := json.NewEncoder(&data)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(content.Value) // It came from JSON.
		return strings.TrimSpace(data.String()), true
	case a2a.URL:
		return fmt.Sprintf("[%s: %s]", file, content), true
	case a2a.Raw:
		return fmt.Sprintf("[%s: %d bytes]", file, len(content)), true
	}
	return part.Text(), false
}
