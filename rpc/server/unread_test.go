package server_test

import (
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/connectivity"

	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

func TestOnlyAGRPCClientThatStallsLosesItsConnection(t *testing.T) {
	n := crowdedNode(t)
	for name, test := range map[string]struct {
		method      string
		sends, read bool
		want        connectivity.State
	}{
		"a page that is read":   {a2anodev1.Discovery_Find_FullMethodName, true, true, connectivity.Ready},
		"a page left unread":    {a2anodev1.Discovery_Find_FullMethodName, true, false, connectivity.Idle},
		"a publish left unsent": {a2anodev1.Discovery_Publish_FullMethodName, false, false, connectivity.Idle},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				conn := dialPipe(t, n)
				stream, err := conn.NewStream(withToken(t.Context(), n.Tokens.API), new(grpc.StreamDesc), test.method)
				must(t, err)
				if test.sends {
					must(t, stream.SendMsg(new(a2anodev1.FindRequest)))
				}
				if test.read {
					must(t, stream.RecvMsg(new(a2anodev1.FindResponse)))
				}
				time.Sleep(61 * time.Second)
				if got := conn.GetState(); got != test.want {
					t.Errorf("the connection is %v, want %v", got, test.want)
				}
			})
		})
	}
}
