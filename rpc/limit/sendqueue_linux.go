package limit

import (
	"errors"
	"net"

	"golang.org/x/sys/unix"
)

// limitSendQueue bounds what the kernel keeps for a client that does not read,
// and for how long, even after the node has exited. Bytes in flight are not
// bounded, so a distant client that does read loses no speed.
func limitSendQueue(conn *net.TCPConn) error {
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	var optionErr error
	err = raw.Control(func(fd uintptr) {
		optionErr = errors.Join(
			unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT, maxUnsentSize),
			unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(TransferTimeout.Milliseconds())),
		)
	})
	if optionErr != nil { // as under gVisor
		return conn.SetWriteBuffer(sendBufferSize)
	}
	return err
}
