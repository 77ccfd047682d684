//go:build !unix

package limit

func currentFileLimit() fileLimit { return ampleFiles }
