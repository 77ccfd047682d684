package client

import "github.com/a2aproject/a2a-go/v2/a2aclient"

// An Option tells [Client.Connect] how to call an agent.
type Option func(*dialer)

// WithBearer presents a token to an agent of the namespace that asks for a
// bearer, OAuth or OpenID Connect one. No other namespace ever sees it.
func WithBearer(namespace, token string) Option {
	return func(d *dialer) { d.tokens[namespace] = token }
}

// WithAPIKey presents a key to an agent of the namespace, in the header that its
// card names. No other namespace ever sees it.
func WithAPIKey(namespace, key string) Option {
	return func(d *dialer) { d.apiKeys[namespace] = key }
}

// WithSDK passes options to the A2A SDK: an HTTP client, interceptors, or
// transports beyond JSON-RPC and HTTP+JSON, which it has at A2A 0.3 and 1.0.
func WithSDK(options ...a2aclient.FactoryOption) Option {
	return func(d *dialer) { d.factory = a2aclient.WithAdditionalOptions(d.factory, options...) }
}
