// Package sandbox starts commands, confined by the kernel.
package sandbox

// Main must be the first call in main. If this process was started as a
// helper, it serves and exits; otherwise it returns at once.
func Main() {}

// Sandbox starts commands under one [Policy]. It is safe for concurrent use.
type Sandbox struct{ policy Policy }

// New returns a sandbox. It does no work until it is first used.
func New(policy Policy) *Sandbox { return &Sandbox{policy} }

// SetPolicy replaces the policy for the commands that start from now on.
func (s *Sandbox) SetPolicy(policy Policy) { s.policy = policy }

// Warm gets ready, in the background, to start commands with the profile.
func (s *Sandbox) Warm(Profile) {}

// Strength finds out, once, what this system can enforce.
func (s *Sandbox) Strength() Strength {
	return Strength{None, "assay has no sandbox for this system"}
}

// Close ends every command, and what the commands left running.
func (s *Sandbox) Close() {}
