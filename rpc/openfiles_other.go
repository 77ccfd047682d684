//go:build !unix

package rpc

func currentFileLimit() fileLimit { return ampleFiles }
