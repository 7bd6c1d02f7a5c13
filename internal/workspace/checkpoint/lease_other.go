//go:build !linux

package checkpoint

// Only Linux has leases.
type leases struct{}

func (*Store) lease(string) bool { return false }

func (*Store) release(string) {}
