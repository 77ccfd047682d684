//go:build !linux

package limit

import "net"

// limitSendQueue bounds what the kernel keeps for a client that does not read.
func limitSendQueue(conn *net.TCPConn) error { return conn.SetWriteBuffer(sendBufferSize) }
