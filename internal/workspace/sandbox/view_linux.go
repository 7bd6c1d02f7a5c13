package sandbox

import (
	"cmp"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/base/order"
)

// The stand-ins that hide things. They live in the cell's own /dev.
const (
	masks      = "/dev/.masks"
	maskFolder = masks + "/folder"
	maskFile   = masks + "/file" // a device where devices do not work: not even root can open it
)

// view is the file system as a cell's commands see it: the host's, read-only,
// with trees grafted on.
type view struct {
	layout
	// writable includes the caches.
	writable []string
	// masks and tmp are the device of the masks and the mount of the private /tmp.
	masks, tmp uint64
	// gitMasks are those from [maskFromGit], which lie on other devices.
	gitMasks []fileID
	relays   []net.Listener
}

// graft is a tree and where it goes. Without a tree it hides the place.
type graft struct {
	target string
	tree   tree
}

// build needs a mount namespace of its own, still as the host's.
func (v *view) build(overlaid []string, overlays *overlays) error {
	v.writable = slices.Concat(v.Writable, overlaid)
	grafts, err := v.collect(overlaid, overlays)
	defer func() {
		for _, g := range grafts {
			g.tree.Close()
		}
	}()
	if err != nil {
		return err
	}
	runLinks := linksIn("/run") // NixOS finds its programs through them

	frozen := "/"
	if slices.Contains(v.Writable, "/") {
		frozen = "/sys"
	}
	if err := errors.Join(setReadOnly(frozen, unix.AT_RECURSIVE), v.makeDev()); err != nil {
		return err
	}
	// Outer ones first. At one place the later wins, and the hidden come last.
	order.Stable(grafts, func(a, b graft) int { return cmp.Compare(len(a.target), len(b.target)) })
	var stillWritable []tree // masked folders, until what lies in them is in place
	for i := range grafts {
		g := &grafts[i]
		if g.tree.File == nil {
			g.tree, err = v.newMask(g.target, i)
			if g.tree.File == nil {
				if err != nil {
					return err
				}
				continue
			}
			stillWritable = append(stillWritable, g.tree)
		}
		if err := errors.Join(v.pinAbove(g.target), g.tree.attach(g.target)); err != nil {
			return err
		}
	}
	for name, target := range runLinks {
		_ = os.Symlink(target, name)
	}
	for i, socket := range v.Sockets {
		if err := v.relaySocket(socket, i); err != nil {
			return err
		}
	}
	for _, t := range stillWritable {
		err = errors.Join(err, t.setReadOnly(0))
	}
	if tmp, found := inspect("/tmp", 0); found && !fspath.WithinAny(v.Writable, "/tmp") {
		v.tmp = tmp.Mnt_id
	}
	return errors.Join(err, setReadOnly("/dev", 0))
}

// collect takes from the host's view all that the cell's will need.
func (v *view) collect(overlaid []string, overlays *overlays) (grafts []graft, err error) {
	add := func(source, target string, readOnly bool) {
		if !fspath.Within(v.User, target) { // in home the links are the host's, and out of view
			target = fspath.Resolve(target)
		}
		if target != "/" && fspath.Exists(source) {
			t, cloneErr := cloneTree(fspath.Resolve(source), readOnly)
			grafts, err = append(grafts, graft{target, t}), errors.Join(err, cloneErr)
		}
	}
	for _, device := range under("/dev", "null", "zero", "full", "random", "urandom", "tty") {
		add(device, device, true)
	}
	// The host's control sockets live in /run and /tmp, and a read-only mount does
	// not stop a connection.
	grafts = append(grafts, graft{target: "/run"})
	if resolver := fspath.Resolve("/etc/resolv.conf"); fspath.Within("/run", resolver) {
		add(resolver, resolver, true)
	}
	add(v.Temp, "/tmp", false)
	_ = os.Mkdir(v.lookAlikes(), 0o700)
	add(v.lookAlikes(), lookAlikes, true)
	var shown []string
	for _, path := range v.Near {
		if top := topOfTmp(path); top != "" && !slices.Contains(shown, top) {
			shown = append(shown, top)
			add(top, top, true)
		}
	}
	if v.User != "" {
		add(v.Home, v.User, false)
	}
	// A cache that the project can do without is better empty than read-only.
	needed := slices.Clone(v.Tools)
	for _, c := range v.Caches {
		if c.Manifest != "" {
			needed = append(needed, c.Dir)
		}
	}
	for _, path := range needed {
		if !fspath.WithinAny(overlaid, path) {
			add(path, path, true)
		}
	}
	for _, dir := range overlaid {
		add(overlays.merged[dir], dir, false)
	}
	for _, path := range v.Readable {
		add(path, path, true)
	}
	for _, path := range v.Writable {
		add(path, path, false)
	}
	for _, path := range v.Configs {
		add(path, path, true)
	}
	for i, path := range v.Blank {
		add(v.blank(i), path, true)
	}
	for _, path := range append([]string{overlays.dir}, v.Hidden...) {
		if target, err := filepath.EvalSymlinks(path); err == nil && path != "" {
			grafts = append(grafts, graft{target: target})
		}
	}
	return grafts, err
}

// makeDev replaces /dev, in which root could open the disk.
func (v *view) makeDev() error {
	err := errors.Join(
		mount("tmpfs", "/dev", unix.MS_NOSUID|unix.MS_NODEV, "mode=755"),
		os.Mkdir("/dev/pts", 0o755),
		mount("devpts", "/dev/pts", unix.MS_NOSUID|unix.MS_NOEXEC, "newinstance,ptmxmode=666"),
		os.Mkdir("/dev/shm", 0o755),
		mount("tmpfs", "/dev/shm", unix.MS_NOSUID|unix.MS_NODEV, "mode=1777"),
		os.Symlink("pts/ptmx", "/dev/ptmx"),
		os.Symlink("/proc/self/fd", "/dev/fd"),
		os.Symlink("fd/0", "/dev/stdin"),
		os.Symlink("fd/1", "/dev/stdout"),
		os.Symlink("fd/2", "/dev/stderr"),
	)
	if err != nil {
		return err // before anything is made in what may still be the host's /dev
	}
	dev, _ := inspect("/dev", 0)
	v.masks = identify(dev).device
	return errors.Join(
		os.Mkdir(masks, 0o111),
		os.Mkdir(maskFolder, 0),
		pathError("mknod", maskFile, unix.Mknod(maskFile, unix.S_IFCHR, 0)),
	)
}

// newMask returns a writable tree to hide target with, or none if target is not
// in view. A folder gets one of its own, as other trees may go inside.
func (v *view) newMask(target string, n int) (tree, error) {
	info, found := inspect(target, 0)
	if !found {
		return tree{}, nil
	}
	source := maskFor(info)
	if source == maskFolder {
		source += strconv.Itoa(n)
		if err := os.Mkdir(source, 0o111); err != nil {
			return tree{}, err
		}
	}
	return cloneTree(source, false)
}

func maskFor(info unix.Statx_t) string {
	if info.Mode&unix.S_IFMT == unix.S_IFDIR {
		return maskFolder
	}
	return maskFile
}

// relaySocket puts a socket at path that leads to the host's, which may come and go.
func (v *view) relaySocket(path string, n int) error {
	own := masks + "/socket" + strconv.Itoa(n)
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: own})
	if err != nil {
		return err
	}
	listener.SetUnlinkOnClose(false) // it is closed by a thread with another /dev
	v.relays = append(v.relays, listener)
	go relay(listener, func() (net.Conn, error) { return net.Dial("unix", path) })
	// This fails if the place is the host's and has no socket now. The one that
	// comes will be in view, and will not be hidden.
	if target := fspath.Resolve(path); fspath.Exists(target) || !fspath.WithinAny(v.Writable, target) {
		_ = bind(own, target, false)
	}
	return nil
}
