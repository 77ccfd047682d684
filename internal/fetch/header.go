package fetch

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/a2a-node/a2a-node/agentcard/secret"
)

// AddHeader adds a line of the form "NAME: VALUE" to header. Its error quotes
// nothing that may be secret.
func AddHeader(header http.Header, line string) error {
	name, value, ok := strings.Cut(line, ":")
	name, value = http.CanonicalHeaderKey(strings.TrimSpace(name)), strings.TrimSpace(value)
	switch {
	case !ok || !httpguts.ValidHeaderFieldName(name):
		return errors.New(`it is not NAME: VALUE; write it like Authorization: Bearer TOKEN, with no quotes`)
	case value == "":
		return errors.New("it has no value after the colon")
	case name == "Authorization" && strings.EqualFold(value, "Bearer"):
		return errors.New("it has no token after Bearer")
	case strings.ContainsFunc(value, func(r rune) bool { return r != '\t' && (r < ' ' || r > '~') }):
		return errors.New("its value has a character that is not printable ASCII; type it again as plain text")
	case isReserved(name):
		return fmt.Errorf("%s is set for each request and cannot be given; leave it out", name)
	}
	header.Add(name, value)
	return nil
}

// checkEcho keeps the headers' credentials from leaving their origin within its card.
func (c *Client) checkEcho(card []byte) error {
	if c.options.AllowEcho {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(c.header)) {
		for _, value := range c.header[name] {
			if err := secret.CheckEcho(card, name, value); err != nil {
				return err
			}
		}
	}
	return nil
}

// isReserved lists the headers that would change how an answer has to be read.
func isReserved(name string) bool {
	return slices.Contains([]string{
		"Accept-Encoding", "Connection", "Content-Length", "If-Modified-Since", "If-None-Match", "Range", "Transfer-Encoding", "Upgrade",
	}, name)
}

// ReadHeaderFile reads a file of the form that header-file= takes.
func ReadHeaderFile(path string) (header http.Header, err error) {
	file := textFile{path: path}
	if err := file.load(func(text string) (err error) {
		header, err = parseHeaders(text)
		return err
	}); err != nil {
		return nil, fmt.Errorf("cannot read headers from %s: %w", path, err)
	}
	return header, nil
}

// parseHeaders reads a header on each line that is neither blank nor a comment.
func parseHeaders(text string) (http.Header, error) {
	if len(text) > maxHeaderSize {
		return nil, fmt.Errorf("it is over %d KiB, the limit for headers; name the right file", maxHeaderSize>>10)
	}
	header := http.Header{}
	for i, line := range trimmedLines(text) {
		if line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		if err := AddHeader(header, line); err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	if len(header) == 0 {
		return nil, errors.New("it has no header; write one on each line, like Authorization: Bearer TOKEN")
	}
	return header, nil
}
