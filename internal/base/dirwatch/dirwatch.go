// Package dirwatch tells in which folders something has changed.
//
// Only Linux has watches that are both cheap and prompt. kqueue takes a
// descriptor for each file, and FSEvents and ReadDirectoryChangesW report some
// time after the change. So elsewhere [New] returns nil.
package dirwatch

// ID names a watched folder, wherever it moves.
type ID int32

// None is the ID of a folder that is not watched.
const None ID = 0
