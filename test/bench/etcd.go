package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/protowire"
)

// Field numbers of etcd's rpc.proto. Three messages do not earn a dependency.
const (
	etcdKey          = 1 // of RangeRequest and PutRequest
	etcdValue        = 2 // of PutRequest
	etcdSerializable = 7 // of RangeRequest
	etcdPut          = 2 // of RequestOp
	etcdSuccess      = 2 // of TxnRequest

	etcdMaxOperations = 128
)

// etcdContenders starts one member, and returns its HTTP gateway and its gRPC.
// etcd has no queries, so it gets the easiest form of the job: each lookup reads
// one key that holds its answer, without asking for consensus.
func (l *lab) etcdContenders(ctx context.Context, entries []entry, lookups []lookup) (gateway, direct *contender, err error) {
	address, conn, pid, err := l.startEtcd(ctx, entries, func(e entry) string { return e.agent.rareTag() })
	if err != nil {
		return nil, nil, err
	}
	var overHTTP []httpCall
	var overGRPC []grpcCall
	for _, q := range lookups {
		key, want := []byte(q.want.rareTag()), entries[q.want].json
		body := etcdRequest{Key: key, Serializable: true}.String()
		overHTTP = append(overHTTP, httpCall{http.MethodPost, "/v3/kv/range", body, func(answer []byte) error { return checkRange(answer, want) }})
		request := protowire.AppendTag(appendField(nil, etcdKey, key), etcdSerializable, protowire.VarintType)
		overGRPC = append(overGRPC, grpcCall{protowire.AppendVarint(request, 1), []byte(q.want.id())})
	}
	gateway, _, err = l.httpContender(ctx, "etcd gateway", address, overHTTP, pid)
	return gateway, &contender{name: "etcd gRPC", pids: []int{pid}, load: grpcLoad(conn, "/etcdserverpb.KV/Range", overGRPC)}, err
}

// startEtcd starts one member, and puts each entry at its key.
func (l *lab) startEtcd(ctx context.Context, entries []entry, keyOf func(entry) string) (address string, conn *grpc.ClientConn, pid int, err error) {
	dir, err := l.folder()
	if err != nil {
		return "", nil, 0, err
	}
	address = l.address(apiHost)
	clients, peers := "http://"+address, "http://"+l.address(apiHost)
	cmd, err := l.start(ctx, address, nil, string(etcd), "--name", "bench", "--data-dir", dir,
		"--listen-client-urls", clients, "--advertise-client-urls", clients,
		"--listen-peer-urls", peers, "--initial-advertise-peer-urls", peers, "--initial-cluster", "bench="+peers)
	if err == nil {
		conn, err = l.dial(address)
	}
	if err != nil {
		return "", nil, 0, err
	}
	if err := fillEtcd(ctx, conn, entries, keyOf); err != nil {
		return "", nil, 0, fmt.Errorf("cannot fill etcd: %w", err)
	}
	return address, conn, cmd.Process.Pid, nil
}

func fillEtcd(ctx context.Context, conn *grpc.ClientConn, entries []entry, keyOf func(entry) string) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for batch := range slices.Chunk(entries, etcdMaxOperations) {
		var transaction []byte
		for _, e := range batch {
			put := appendField(appendField(nil, etcdKey, []byte(keyOf(e))), etcdValue, e.json)
			transaction = appendField(transaction, etcdSuccess, appendField(nil, etcdPut, put))
		}
		if err := conn.Invoke(ctx, "/etcdserverpb.KV/Txn", transaction, new([]byte), grpc.WaitForReady(true)); err != nil {
			return err
		}
	}
	return nil
}

func appendField(message []byte, number protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(message, number, protowire.BytesType), value)
}

func checkRange(answer, want []byte) error {
	value, err := valueOfRange(answer)
	if err == nil && !bytes.Equal(value, want) {
		return fmt.Errorf("a key does not hold what was put there: %.200s", answer)
	}
	return err
}

func valueOfRange(answer []byte) ([]byte, error) {
	var found struct{ KVs []struct{ Value []byte } }
	if err := json.Unmarshal(answer, &found); err != nil || len(found.KVs) != 1 {
		return nil, fmt.Errorf("etcd's answer does not have one value: %.200s", answer)
	}
	return found.KVs[0].Value, nil
}
