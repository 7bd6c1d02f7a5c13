package main

import (
	"runtime"
	"runtime/debug"
)

// delayFirstCollection keeps the garbage collector out of the start. The libraries'
// tables alone fill most of the room that Go allows before its first collection,
// which would then hold up the first request and free almost nothing.
func delayFirstCollection() {
	const roomyPercent = 150
	usual := debug.SetGCPercent(roomyPercent)
	// Nothing refers to this object, so the first collection runs its cleanup.
	runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
