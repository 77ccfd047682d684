package preflight

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/internal/fetch"
)

const (
	bindingJSONRPC = "JSONRPC"
	bindingREST    = "HTTP+JSON"
	bindingGRPC    = "GRPC"
)

// The JSON-RPC errors that say something of an endpoint. The last two are the
// Go SDK's own.
const (
	codeTaskNotFound        = -32001
	codeVersionNotSupported = -32009
	codeMethodNotFound      = -32601
	codeUnauthenticated     = -31401
	codeUnauthorized        = -31403
)

// callHTTP makes its own request: the SDK's clients hide the status, which is
// what tells a guarded agent from a dead one.
func callHTTP(ctx context.Context, in agentcard.Interface, config *tls.Config) (reply, error) {
	u, err := url.Parse(in.URL)
	if err != nil {
		return reply{}, err
	}
	u.User = nil
	build, read := restRequest, readREST
	if in.Binding == bindingJSONRPC {
		build, read = jsonRPCRequest, readJSONRPC
	}
	req, err := build(ctx, u, in)
	if err != nil {
		return reply{}, err
	}
	req.Header.Set("A2A-Version", in.ProtocolVersion)
	got, err := exchange(req, config)
	if got.status == http.StatusUnauthorized || got.status == http.StatusForbidden {
		return got.reply(refused), nil
	}
	if got.redirected && got.status/100 == 2 && got.mediaType == "text/html" {
		return reply{unclear, "it redirects to a web page"}, nil
	}
	return read(got), err
}

// A response is an endpoint's answer, with the start of its body.
type response struct {
	status    int
	mediaType string
	body      []byte
	// redirected is set if another URL than the one asked for gave the answer.
	redirected bool
}

// exchange makes one request. Its error leaves out the URL, which may be secret.
func exchange(req *http.Request, config *tls.Config) (response, error) {
	client := http.Client{CheckRedirect: fetch.StayOnOrigin, Transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, ForceAttemptHTTP2: true,
		DisableKeepAlives: true, MaxResponseHeaderBytes: maxAnswerSize,
	}}
	req.Header.Set("Accept", "application/json, */*;q=0.1")
	req.Header.Set("User-Agent", "a2a-node")
	resp, err := client.Do(req)
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		return response{}, quoting.Err
	} else if err != nil {
		return response{}, err
	}
	defer resp.Body.Close()
	mediaType, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type")) // A bad one reads as none.
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswerSize))
	return response{resp.StatusCode, mediaType, body, resp.Request.Response != nil}, err
}

func (r response) reply(o outcome) reply { return reply{o, "it answers " + statusLine(r.status)} }

func jsonRPCRequest(ctx context.Context, u *url.URL, in agentcard.Interface) (*http.Request, error) {
	type params struct {
		ID     string `json:"id"`
		Tenant string `json:"tenant,omitempty"`
	}
	call := struct {
		Version string `json:"jsonrpc"`
		ID      string `json:"id"`
		Method  string `json:"method"`
		Params  params `json:"params"`
	}{"2.0", "preflight", "GetTask", params{absentTask, in.Tenant}}
	if isOld(in) {
		call.Method, call.Params.Tenant = "tasks/get", ""
	}
	body, err := json.Marshal(call)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, u.String(), strings.NewReader(string(body)))
	if err == nil {
		req.Header.Set("Content-Type", "application/json")
	}
	return req, err
}

func readJSONRPC(got response) reply {
	var answer struct {
		Version string         `json:"jsonrpc"`
		Result  jsontext.Value `json:"result"`
		Error   *struct {
			Code int `json:"code"`
		} `json:"error"`
	}
	if json.Unmarshal(got.body, &answer) != nil || answer.Version != "2.0" || answer.Error == nil && answer.Result == nil {
		if got.status == http.StatusTooManyRequests {
			return got.reply(unclear)
		}
		return reply{dead, "it answers " + statusLine(got.status) + ", and not in JSON-RPC"}
	}
	if answer.Error == nil {
		return got.reply(admitted)
	}
	detail := fmt.Sprintf("it answers with JSON-RPC error %d", answer.Error.Code)
	switch answer.Error.Code {
	case codeTaskNotFound:
		return reply{admitted, detail}
	case codeUnauthenticated, codeUnauthorized:
		return reply{refused, detail}
	case codeMethodNotFound, codeVersionNotSupported:
		return reply{dead, detail + ", so it does not speak this version"}
	}
	return reply{unclear, detail}
}

func restRequest(ctx context.Context, u *url.URL, in agentcard.Interface) (*http.Request, error) {
	prefix := url.PathEscape(in.Tenant)
	if isOld(in) {
		prefix = "v1"
	}
	return http.NewRequestWithContext(ctx, http.MethodGet, u.JoinPath(prefix, "tasks", absentTask).String(), nil)
}

// readREST must tell the agent's 404 for the task from a router's for the path.
func readREST(got response) reply {
	isJSON := jsontext.Value(got.body).IsValid()
	words := strings.Join(agentcard.Words(string(got.body)), "")
	switch {
	case got.status >= http.StatusInternalServerError:
		return got.reply(dead)
	case got.status == http.StatusTooManyRequests:
		return got.reply(unclear)
	case !isJSON:
		return reply{dead, "it answers " + statusLine(got.status) + ", and not in JSON"}
	case strings.Contains(words, "tasknotfound"), got.status == http.StatusOK && strings.Contains(string(got.body), absentTask):
		return got.reply(admitted)
	case strings.Contains(words, "versionnotsupported"):
		return reply{dead, "it does not speak this version"}
	case got.status == http.StatusNotFound && !strings.Contains(words, "task"):
		return reply{dead, "it answers 404 Not Found for the path, and not for the task"}
	}
	return got.reply(unclear)
}
