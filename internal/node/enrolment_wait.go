package node

import (
	"io"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/a2a-node/a2a-node/rpc/limit"
)

const waitingMessage = "this node is waiting to enrol; its log says why"

// A borrowedListener stops accepting when it is closed, and leaves the port open.
type borrowedListener struct{ *net.TCPListener }

func (l borrowedListener) Close() error { return l.SetDeadline(time.Unix(1, 0)) }

// answerWhileEnrolling serves the API's and the probes' ports until stop hands them back. /healthz succeeds,
// so that the node is not restarted for its issuer's absence. Callers of the peer port are turned away at once.
func answerWhileEnrolling(cfg Config) (stop func()) {
	protocols := new(http.Protocols)
	protocols.SetHTTP1(true)
	protocols.SetUnencryptedHTTP2(true)
	server := &http.Server{
		Handler: http.HandlerFunc(answerWaiting), Protocols: protocols, ErrorLog: slog.NewLogLogger(cfg.Log.Handler(), slog.LevelDebug),
		ReadTimeout: limit.GreetingTimeout, WriteTimeout: limit.GreetingTimeout,
	}
	server.SetKeepAlivesEnabled(false)
	var serving sync.WaitGroup
	for _, listener := range []net.Listener{cfg.API, cfg.Metrics} {
		if port, ok := listener.(*net.TCPListener); ok {
			serving.Go(func() {
				_ = server.Serve(borrowedListener{port})
				_ = port.SetDeadline(time.Time{})
			})
		}
	}
	peers, isTCP := cfg.Peer.(*net.TCPListener)
	if isTCP {
		serving.Go(func() {
			for c, err := peers.Accept(); err == nil; c, err = peers.Accept() {
				_ = c.Close()
			}
		})
	}
	if cfg.API != nil {
		cfg.Log.Info("enrolling", "api", cfg.API.Addr().String())
	}
	return func() {
		_ = server.Close()
		if isTCP {
			_ = borrowedListener{peers}.Close()
			defer peers.SetDeadline(time.Time{}) //nolint:errcheck // It fails only on a closed port.
		}
		serving.Wait()
	}
}

func answerWaiting(w http.ResponseWriter, r *http.Request) {
	if r.ProtoMajor == 2 {
		w.Header().Set("Content-Type", "application/grpc")
		w.Header().Set("Grpc-Status", strconv.Itoa(int(codes.Unavailable)))
		w.Header().Set("Grpc-Message", waitingMessage)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	if r.URL.Path == "/healthz" {
		_, _ = io.WriteString(w, `{"status":"ok"}`+"\n")
		return
	}
	w.WriteHeader(http.StatusServiceUnavailable)
	_, _ = io.WriteString(w, `{"error":{"code":503,"status":"UNAVAILABLE","message":"`+waitingMessage+`"}}`+"\n")
}
