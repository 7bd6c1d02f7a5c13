//go:build !linux

package shell

// Ports returns the TCP ports that the job listens on, which only Linux tells.
func (j *Job) Ports() []int { return nil }
