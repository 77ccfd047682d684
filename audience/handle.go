package audience

import (
	"bytes"
	"encoding/base64"
	"slices"
	"strings"
)

// A handle names a private agent in a document that the whole fleet reads. It is NAMESPACE/private:TEXT, where
// TEXT is an audience, a zero, a key's id, and the agent's name, padded and sealed with that key.
const (
	handleMark    = "/private:"
	handlePadding = 32
)

// HandleOf returns a new handle for NAMESPACE/NAME.
func (k *Key) HandleOf(agent string) string {
	namespace, name, _ := strings.Cut(agent, "/")
	padded := append([]byte(name), make([]byte, handlePadding-len(name)%handlePadding)...)
	return namespace + handleMark + base64.RawURLEncoding.EncodeToString(slices.Concat([]byte(k.Audience), []byte{0}, k.ID[:], k.Seal(Handle, namespace, padded)))
}

// ParseHandle names the key that opens a handle. It reports false for any other text.
func ParseHandle(text string) (key Ref, ok bool) {
	_, key, _, ok = splitHandle(text)
	return key, ok
}

func splitHandle(text string) (namespace string, key Ref, sealed []byte, ok bool) {
	namespace, encoded, _ := strings.Cut(text, handleMark)
	data, err := base64.RawURLEncoding.Strict().DecodeString(encoded)
	members, data, _ := bytes.Cut(data, []byte{0})
	if err == nil {
		key.Audience, err = Parse(string(members))
	}
	if padded := len(data) - len(key.ID) - sealOverhead; err != nil || padded <= 0 || padded%handlePadding != 0 {
		return "", Ref{}, nil, false
	}
	key.ID = KeyID(data)
	return namespace, key, data[len(key.ID):], true
}

// AgentOf returns the NAMESPACE/NAME behind a handle, if the ring has its key.
func (r *Ring) AgentOf(handle string) (agent string, ok bool) {
	namespace, ref, sealed, ok := splitHandle(handle)
	key := r.Find(ref)
	if !ok || key == nil {
		return "", false
	}
	name, err := key.Open(Handle, namespace, sealed)
	return namespace + "/" + string(bytes.TrimRight(name, "\x00")), err == nil
}

// LooksLikeHandle reports whether text was meant as a handle, whole or not.
func LooksLikeHandle(text string) bool { return strings.Contains(text, handleMark) }
