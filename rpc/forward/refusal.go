package forward

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/rpc"
	"github.com/a2a-node/a2a-node/rpc/apierror"
)

// The codes of JSON-RPC errors, as JSON text.
const (
	invalidRequest = "-32600"
	internalError  = "-32603"
)

var streamingMethods = []string{"SendStreamingMessage", "SubscribeToTask", "message/stream", "tasks/resubscribe"}

// explainAbsence says why no instance of an agent that exists can take the call.
func (c *Call) explainAbsence(caller rpc.Caller, class apierror.Class) error {
	query := catalog.Query{Version: c.versions}
	if !c.WantsCard() {
		query.Binding = c.binding()
	}
	why, err := c.service.Why(caller, c.agent, query)
	if err != nil {
		return err
	}
	sentences := why.GetExplanation()
	return apierror.New(class, "no instance of %s can take the call: %s", c.agent, strings.Join(sentences[:min(len(sentences), maxCausesShown)], " "))
}

// IsJSONRPC reports whether the caller expects an error as [Call.WriteJSONRPCError] gives it. The API's
// own form of error is that of HTTP+JSON.
func (c *Call) IsJSONRPC() bool { return c.path == "" && c.request.Method == http.MethodPost }

// WriteJSONRPCError answers as an agent would, since SDKs drop the text of an error that comes with
// another status than 200, or as plain JSON where they expect a stream. A request that was refused
// unread keeps its status.
func (c *Call) WriteJSONRPCError(w http.ResponseWriter, refusal *apierror.Error) {
	id, code := c.subject.requestID, internalError
	if !jsontext.Value(id).IsValid() {
		id = "null"
	}
	if refusal.Class == apierror.Invalid || refusal.Class == apierror.TooLarge {
		code = invalidRequest
	}
	message, _ := jsontext.AppendQuote(nil, refusal.Message) // The error only reports that invalid UTF-8 was replaced.
	format, contentType := "%s\n", "application/json"
	if slices.Contains(streamingMethods, c.subject.method) {
		format, contentType = "data: %s\n\n", "text/event-stream"
	}
	w.Header()["Content-Type"], w.Header()["X-Content-Type-Options"] = []string{contentType}, noSniff
	if !c.isRead {
		w.WriteHeader(refusal.Class.HTTP)
	}
	fmt.Fprintf(w, format, fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":{"code":%s,"message":%s}}`, id, code, message))
}
