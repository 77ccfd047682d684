package ledger

import (
	"bytes"
	"cmp"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// An event is a record that may be news, with its blobs, which the cache keeps
// only until the record is replaced.
type event struct {
	record *record.Unverified
	proof  *peerv1.Entry
	// protocol is the least that can verify it. In the file, its key holds that.
	protocol uint32
}

func eventOf(rec *record.Verified) event { return event{&rec.Unverified, rec.Proof(), rec.Protocol()} }

// key orders events by time and then sequence. It ends with the protocol, unless that is zero.
func (e event) key() []byte {
	const signBit = 1 << 63
	key := slices.Concat(uint64Key(uint64(e.record.GetSignedAt())^signBit), uint64Key(e.record.GetSequence()), e.record.ID[:])
	if e.protocol > 0 {
		key = append(key, byte(e.protocol))
	}
	return key
}

func protocolOfKey(key []byte) uint32 {
	if len(key) == 8+8+len(record.ID{}) {
		return 0
	}
	return uint32(key[len(key)-1])
}

// A backlog is the events that a voter has seen and its history lacks. Every voter keeps
// one, in the history's file, so what passed without a leader can be recorded by the next,
// however long that takes and whoever restarts.
type backlog struct {
	file *historyFile
	now  func() time.Time
	// displaced reports whether a record has lost to one of the fleet's ledger.
	displaced func(*record.Unverified) bool
	// blob returns a card that the cache has, or nil.
	blob func(record.Hash) []byte

	mu sync.Mutex
	// These describe the events in the file, as of the history prunedAt.
	prunedAt *peerv1.Progress
	latest   map[record.Key]*record.Unverified
	size     map[string]int // by namespace
	// incomplete is set when an event found no room.
	incomplete bool

	refusedMu sync.Mutex
	refused   map[string]time.Time // when a namespace last had no room
}

// add stores those of the events that the history would accept.
func (q *backlog) add(events []event) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if err := q.prune(); err != nil {
		return err
	}
	slices.SortFunc(events, func(a, b event) int { return bytes.Compare(a.key(), b.key()) })
	var news []event
	err := q.file.read(func(h historyTx) error {
		for _, e := range events {
			wanted, err := q.wants(h, e)
			if err != nil {
				return err
			}
			if wanted && h.bucket(backlogBucket).Get(e.key()) == nil && q.addCard(e) && q.reserve(e) {
				news = append(news, e)
			}
		}
		return nil
	})
	for err == nil && len(news) > 0 {
		err = q.file.write(func(h historyTx) error { return putBatch(h, &news) })
	}
	if err != nil {
		q.prunedAt = nil
	}
	return err
}

// addCard gives an event the card that it names, unless it has it. It reports false if
// the cache lacks that card too.
func (q *backlog) addCard(e event) bool {
	if e.record.Published() && e.proof.GetBody() == nil {
		e.proof.Body = q.blob(e.record.BodyHash())
		return e.proof.GetBody() != nil
	}
	return true
}

func putBatch(h historyTx, events *[]event) error {
	for size := 0; size < batchSize && len(*events) > 0; *events = (*events)[1:] {
		e := (*events)[0]
		data, err := proto.Marshal(e.proof)
		if err != nil {
			return err
		}
		if err := h.bucket(backlogBucket).Put(e.key(), data); err != nil {
			return err
		}
		size += len(data)
	}
	return nil
}

// wants reports whether h would take e, after the events that wait ahead of it.
func (q *backlog) wants(h historyTx, e event) (bool, error) {
	if q.displaced(e.record) || h.overBudget(e.record.Namespace(), q.now().UnixMilli()) {
		return false, nil
	}
	if last := q.latest[e.record.Key]; last != nil && !precedes(e.record, last) {
		return isNews(e.record, last), nil
	}
	last, err := h.last(e.record.Key)
	return isNews(e.record, last), err
}

func precedes(a, b *record.Unverified) bool {
	return cmp.Or(cmp.Compare(a.GetSignedAt(), b.GetSignedAt()), cmp.Compare(a.GetSequence(), b.GetSequence())) < 0
}

// reserve counts e as stored, or reports that its namespace has no room.
func (q *backlog) reserve(e event) bool {
	namespace := e.record.Namespace()
	if namespace != "" && q.size[namespace] >= maxBacklog {
		q.refusedMu.Lock()
		defer q.refusedMu.Unlock()
		q.incomplete, q.refused[namespace] = true, q.now()
		return false
	}
	q.count(e)
	return true
}

func (q *backlog) count(e event) {
	q.size[e.record.Namespace()] += max(proto.Size(e.proof), minEntryCost)
	if last := q.latest[e.record.Key]; last == nil || !precedes(e.record, last) {
		q.latest[e.record.Key] = e.record
	}
}

// prune drops the events that the history would no longer accept. It does nothing while
// the history is unchanged, as it is without a leader.
func (q *backlog) prune() error {
	var obsolete [][]byte
	err := q.file.read(func(h historyTx) error {
		if proto.Equal(h.progress, q.prunedAt) {
			return nil
		}
		q.prunedAt, q.latest, q.size = h.progress, make(map[record.Key]*record.Unverified), make(map[string]int)
		return h.bucket(backlogBucket).ForEach(func(key, data []byte) (err error) {
			e, wanted := decodeEvent(data)
			if wanted {
				wanted, err = q.wants(h, e)
			}
			if wanted {
				q.count(e)
			} else {
				obsolete = append(obsolete, bytes.Clone(key))
			}
			return err
		})
	})
	if err == nil && len(obsolete) > 0 {
		err = q.file.write(func(h historyTx) (err error) {
			for _, key := range obsolete {
				err = cmp.Or(err, h.bucket(backlogBucket).Delete(key))
			}
			return err
		})
	}
	if err != nil {
		q.prunedAt = nil
	}
	return err
}

func decodeEvent(data []byte) (event, bool) {
	proof := new(peerv1.Entry)
	if proto.Unmarshal(data, proof) != nil {
		return event{}, false
	}
	rec := recordIn(proof)
	return event{record: rec, proof: proof}, rec != nil
}

// eachBatch passes the events that a protocol can verify to use, in order, and holds no transaction meanwhile.
func (q *backlog) eachBatch(protocol uint32, use func([]*peerv1.Entry) error) error {
	for from := []byte{}; ; {
		var batch []*peerv1.Entry
		err := q.file.read(func(h historyTx) error {
			cursor, size := h.bucket(backlogBucket).Cursor(), 0
			for key, data := cursor.Seek(from); key != nil && size < batchSize; key, data = cursor.Next() {
				if from = append(bytes.Clone(key), 0); protocolOfKey(key) > protocol {
					continue
				}
				if e, ok := decodeEvent(data); ok {
					batch, size = append(batch, e.proof), size+len(data)
				}
			}
			return nil
		})
		if err != nil || len(batch) == 0 {
			return err
		}
		if err := use(batch); err != nil {
			return err
		}
	}
}

// holdsBeyond reports whether an event waits that a protocol cannot verify.
func (q *backlog) holdsBeyond(protocol uint32) (holds bool) {
	_ = q.file.read(func(h historyTx) error { // A failing file is reported by the next step.
		cursor := h.bucket(backlogBucket).Cursor()
		for key, _ := cursor.First(); key != nil && !holds; key, _ = cursor.Next() {
			holds = protocolOfKey(key) > protocol
		}
		return nil
	})
	return holds
}

// needsRefill reports, once, that events found no room and that there is room now.
func (q *backlog) needsRefill() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.incomplete || len(q.latest) > 0 {
		return false
	}
	q.incomplete = false
	return true
}

// refusedSince lists the namespaces that have had no room since a time.
func (q *backlog) refusedSince(since time.Time) (namespaces []string) {
	q.refusedMu.Lock()
	defer q.refusedMu.Unlock()
	for namespace, at := range q.refused {
		if at.After(since) {
			namespaces = append(namespaces, namespace)
		}
	}
	slices.Sort(namespaces)
	return namespaces
}
