// Package reftable reads and writes the tables in which git may keep refs and
// their logs. https://git-scm.com/docs/reftable describes the format.
//
// A repository has a stack of tables. A record in a later one replaces the record
// with the same key in an earlier one, or deletes it.
package reftable

import (
	"encoding/binary"
	"errors"
)

// Table is the content of one file.
type Table struct {
	// First and Last are the range of the numbers that git gives to updates.
	First, Last uint64
	// SHA256 says that objects have names of 32 bytes, and not 20.
	SHA256 bool
	Refs   []Ref
	Logs   []Log
}

// Ref is a ref's value. With neither Object nor Target, it deletes the ref.
type Ref struct {
	Name string
	// Object is an object's name in hex, and Target another ref's name.
	Object, Target string
}

// Log is an entry of a ref's log. Without New, it deletes the entry.
type Log struct {
	Name   string
	Update uint64
	// Old and New are objects' names in hex.
	Old, New      string
	Author, Email string
	Time          uint64
	// Zone holds hours and minutes as decimal digits, as in -830.
	Zone    int16
	Message string
}

// ErrDamaged is the error for data that is no whole table.
var ErrDamaged = errors.New("the reftable is damaged")

const (
	magic = "REFT"
	// footerTail is what the footer has after its copy of the header: the places of
	// five sections, and a checksum.
	footerTail = 5*8 + 4

	refBlock = 'r'
	logBlock = 'g'
)

// The types of a ref's record. That of a log is deletion or plain.
const (
	deletion = iota
	plain
	peeled
	symbolic
)

var order = binary.BigEndian

func (t *Table) hashSize() int {
	if t.SHA256 {
		return 32
	}
	return 20
}
