package checkpoint

import "time"

// Sizes are in bytes.
const (
	// maxFile is the largest file that is covered.
	maxFile = 64 << 20
	// smallFile is the size up to which a copy costs less than any way round one.
	smallFile = 1 << 20
	// fileCost is what a file is taken to cost on top of its size: a block of disk.
	fileCost = 4 << 10
	// maxEntries is the most files and folders in a scan, and maxCopied bounds the
	// copies that one may refer to.
	maxEntries = 1_000_000
	maxCopied  = 1 << 30
	// maxReaders is how many files are read at once, and how many gits are asked.
	maxReaders = 4

	day = 24 * time.Hour
	// maxAge is how long a turn can be undone.
	maxAge = 30 * day
)

// limits are the bounds that tests lower.
type limits struct {
	// A scan copies the project's small files, and floor bytes of the rest, however
	// long that takes. Then it goes on only until a command has waited for patience.
	floor    int64
	patience time.Duration
	ignored  int64 // the copies of files that git ignores
	mirrored int64 // what one pass copies of a repository's objects
	past     int64 // the copies that only past turns refer to
	churn    int64 // what may be copied before the next prune
	// quick is the most files and folders for which a scan is cheap without a watch.
	quick int64
}

func defaultLimits() limits {
	return limits{
		floor: 16 << 20, patience: 400 * time.Millisecond, ignored: 128 << 20, mirrored: 2 << 30,
		past: 1 << 30, churn: 4 << 20, quick: 5000,
	}
}
