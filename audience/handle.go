package audience

import (
	"bytes"
	"encoding/base64"
	"strings"
)

// A handle names a private agent in a document that the whole fleet reads. It is NAMESPACE/private:TEXT, where
// TEXT is a key's id and the agent's name, padded and sealed with that key.
const (
	handleMark    = "/private:"
	handlePadding = 32
)

// HandleOf returns a new handle for NAMESPACE/NAME.
func (k *Key) HandleOf(agent string) string {
	namespace, name, _ := strings.Cut(agent, "/")
	padded := append([]byte(name), make([]byte, handlePadding-len(name)%handlePadding)...)
	return namespace + handleMark + base64.RawURLEncoding.EncodeToString(append(k.ID[:], k.Seal(Handle, namespace, padded)...))
}

// ParseHandle returns the id of the key that opens a handle. It reports false for any other text.
func ParseHandle(text string) (key KeyID, ok bool) {
	_, key, _, ok = splitHandle(text)
	return key, ok
}

func splitHandle(text string) (namespace string, key KeyID, sealed []byte, ok bool) {
	namespace, encoded, _ := strings.Cut(text, handleMark)
	data, err := base64.RawURLEncoding.Strict().DecodeString(encoded)
	if padded := len(data) - len(key) - sealOverhead; err != nil || padded <= 0 || padded%handlePadding != 0 {
		return "", key, nil, false
	}
	return namespace, KeyID(data), data[len(key):], true
}

// AgentOf returns the NAMESPACE/NAME behind a handle, if the ring has its key.
func (r *Ring) AgentOf(handle string) (agent string, ok bool) {
	namespace, id, sealed, ok := splitHandle(handle)
	key := r.Key(id)
	if !ok || key == nil {
		return "", false
	}
	name, err := key.Open(Handle, namespace, sealed)
	return namespace + "/" + string(bytes.TrimRight(name, "\x00")), err == nil
}

// LooksLikeHandle reports whether text was meant as a handle, whole or not.
func LooksLikeHandle(text string) bool { return strings.Contains(text, handleMark) }
