package audience

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// A Ring is the keys that one node holds. It is empty at first, and safe for concurrent use.
type Ring struct {
	mu   sync.RWMutex
	byID map[KeyID]*Key
	// byAudience has the newest first.
	byAudience map[Audience][]*Key
	version    uint64
}

// Key returns the key with an id, or nil.
func (r *Ring) Key(id KeyID) *Key {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.byID[id]
}

// Find returns the key that a ref names, or nil.
func (r *Ring) Find(ref Ref) *Key {
	if key := r.Key(ref.ID); key != nil && key.Ref == ref {
		return key
	}
	return nil
}

// Current returns the key with which a node that knows bars seals new cards, or nil. Nodes that hold the
// same keys choose the same one.
func (r *Ring) Current(audience Audience, bars Bars, now time.Time) *Key {
	r.mu.RLock()
	defer r.mu.RUnlock()
	for _, key := range r.byAudience[audience] {
		if key.isCurrent(bars, now) {
			return key
		}
	}
	return nil
}

// Latest returns an audience's newest keys, as many as are passed on.
func (r *Ring) Latest(audience Audience) []*Key {
	r.mu.RLock()
	defer r.mu.RUnlock()
	keys := r.byAudience[audience]
	return slices.Clone(keys[:min(len(keys), maxPassedKeys)])
}

// Version is zero while the ring is empty, and rises with each change.
func (r *Ring) Version() uint64 {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.version
}

// Add skips a key that is held, so nobody can later call an old one current.
func (r *Ring) Add(keys ...*Key) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byID == nil {
		r.byID, r.byAudience = make(map[KeyID]*Key), make(map[Audience][]*Key)
	}
	for _, key := range keys {
		if r.byID[key.ID] == nil {
			at, _ := slices.BinarySearchFunc(r.byAudience[key.Audience], key, newestFirst)
			r.byID[key.ID], r.byAudience[key.Audience] = key, slices.Insert(r.byAudience[key.Audience], at, key)
			r.version++
		}
	}
}

func newestFirst(a, b *Key) int {
	return cmp.Or(b.madeAt.Compare(a.madeAt), bytes.Compare(a.ID[:], b.ID[:]))
}

// Trim drops the oldest keys that are not in use, of each namespace that has granted too many. Any member of the
// fleet can send keys, for an audience of its own making.
func (r *Ring) Trim(inUse func(Ref) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.byID) <= maxKeys {
		return
	}
	spare := make(map[string][]*Key)
	for _, key := range r.byID {
		if !inUse(key.Ref) {
			spare[key.from] = append(spare[key.from], key)
		}
	}
	for _, keys := range spare {
		if len(keys) <= maxKeys {
			continue
		}
		slices.SortFunc(keys, newestFirst)
		for _, key := range keys[maxKeys/2:] {
			delete(r.byID, key.ID)
		}
		r.version++
	}
	for audience, keys := range r.byAudience {
		if r.byAudience[audience] = slices.DeleteFunc(keys, func(key *Key) bool { return r.byID[key.ID] == nil }); len(r.byAudience[audience]) == 0 {
			delete(r.byAudience, audience)
		}
	}
}

// Encode returns the ring as it is stored, secrets and all.
func (r *Ring) Encode() []byte {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return encodeKeys(slices.Concat(slices.Collect(maps.Values(r.byAudience))...), func(key *Key, into *peerv1.Keyring_Key) { into.Bars, into.From = key.bars[:], key.from })
}

// Load adds the keys that [Ring.Encode] gave.
func (r *Ring) Load(data []byte) error {
	keys, err := decodeKeys(data, func(stored *peerv1.Keyring_Key, into *Key) {
		copy(into.bars[:], stored.GetBars())
		into.from = stored.GetFrom()
	})
	r.Add(keys...)
	return err
}

// encodeKeys names an audience once for each run of its keys.
func encodeKeys(keys []*Key, finish func(*Key, *peerv1.Keyring_Key)) []byte {
	ring := new(peerv1.Keyring)
	var run *peerv1.Keyring_Audience
	for _, key := range keys {
		if run.GetAudience() != string(key.Audience) {
			run = &peerv1.Keyring_Audience{Audience: string(key.Audience)}
			ring.Audiences = append(ring.Audiences, run)
		}
		encoded := &peerv1.Keyring_Key{Secret: key.secret, MadeAt: key.madeAt.Unix()}
		finish(key, encoded)
		run.Keys = append(run.Keys, encoded)
	}
	data, _ := proto.Marshal(ring) // Its text is valid.
	return data
}

func decodeKeys(data []byte, finish func(*peerv1.Keyring_Key, *Key)) (keys []*Key, _ error) {
	ring := new(peerv1.Keyring)
	if err := proto.Unmarshal(data, ring); err != nil {
		return nil, err
	}
	for _, run := range ring.GetAudiences() {
		audience, err := Parse(run.GetAudience())
		if err != nil {
			return nil, err
		}
		for _, key := range run.GetKeys() {
			if len(key.GetSecret()) != secretSize {
				return nil, errors.New("a key has the wrong size")
			}
			keys = append(keys, keyOf(audience, key.GetSecret(), time.Unix(key.GetMadeAt(), 0), Bars{}))
			finish(key, keys[len(keys)-1])
		}
	}
	return keys, nil
}
