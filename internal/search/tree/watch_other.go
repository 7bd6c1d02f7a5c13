//go:build !linux

package tree

// Only Linux has watches that are both cheap and prompt. kqueue takes a
// descriptor for each file, and FSEvents and ReadDirectoryChangesW report some
// time after the change. So elsewhere each listing looks at every file.

type watch int32

const noWatch watch = 0

type watcher struct{}

func newWatcher() *watcher { return nil }

func (*watcher) add(string) (added watch, exhausted bool) { return noWatch, false }

func (*watcher) drain() (changed map[watch]bool, lost bool) { return nil, true }

func (*watcher) close() {}
