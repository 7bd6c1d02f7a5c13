//go:build !linux

package checkpoint

import "context"

// Only Linux has leases.
type leases struct{}

func newLeases(context.Context) *leases { return nil }

func (*leases) take(string) bool { return false }

func (*leases) release(string) {}
