package cli

import (
	"errors"
	"fmt"
	"net"
	"strconv"

	"github.com/a2a-node/a2a-node/internal/node"
)

// A listenError names the flag whose address could not be opened.
type listenError struct {
	flag, address string
	cause         error
}

func (e *listenError) Error() string {
	return fmt.Sprintf("cannot listen on %s (--%s): %v", e.address, e.flag, e.cause)
}

func (e *listenError) Unwrap() error { return e.cause }

// listeners are the ports that a command has opened.
type listeners []net.Listener

func (l *listeners) open(flag, address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		if op, ok := errors.AsType[*net.OpError](err); ok {
			err = op.Err // The rest repeats the address.
		}
		return nil, &listenError{flag, address, err}
	}
	*l = append(*l, listener)
	return listener, nil
}

func (l *listeners) close() {
	for _, listener := range *l {
		listener.Close()
	}
}

func (o *runOptions) listenAll(ports *listeners, config *node.Config) (err error) {
	if config.Peer, err = ports.open("listen", o.listen); err != nil {
		return err
	}
	if config.API, err = ports.open("api", o.api); err != nil {
		return err
	}
	if o.metrics != "" {
		config.Metrics, err = ports.open("metrics", o.metrics)
	}
	return err
}

func (o *runOptions) checkAddresses() error {
	errs := []error{checkAddress("listen", o.listen), checkAddress("api", o.api)}
	if o.metrics != "" {
		errs = append(errs, checkAddress("metrics", o.metrics))
	}
	if o.advertise != "" {
		errs = append(errs, checkAddress("advertise", o.advertise))
	}
	return errors.Join(errs...)
}

func checkAddress(flag, address string) error {
	if _, _, err := splitAddress(address); err != nil {
		return fmt.Errorf("--%s %q is not an address: write HOST:PORT, with a port up to 65535", flag, address)
	}
	return nil
}

func splitAddress(address string) (host string, port int, err error) {
	host, digits, err := net.SplitHostPort(address)
	if err != nil {
		return "", 0, err
	}
	number, err := strconv.ParseUint(digits, 10, 16)
	return host, int(number), err
}

func joinAddress(host string, port int) string {
	return net.JoinHostPort(host, strconv.Itoa(port))
}
