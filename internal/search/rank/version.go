package rank

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// olderVersion is the factor for a file in v1/ when there are candidates in v2/.
const olderVersion = 0.75

// version is a folder such as v2, v1.10 or v1beta1.
type version struct {
	parent string
	major  string // as in "v1"
	// order is greater for a later version. It is nil if there is no such folder.
	order []int
}

var versionPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^v(\d+)(?:[._](\d+))?(?:(alpha|beta)(\d*))?$`)
})

// versionOf returns the innermost version above a file.
func versionOf(file string) version {
	for dir := path.Dir(file); dir != "." && dir != "/"; dir = path.Dir(dir) {
		if m := versionPattern().FindStringSubmatch(strings.ToLower(path.Base(dir))); m != nil {
			number := func(digits string) int {
				n, _ := strconv.Atoi(digits) // none is 0
				return n
			}
			stage := slices.Index([]string{"alpha", "beta", ""}, m[3])
			return version{path.Dir(dir), "v" + m[1], []int{number(m[1]), number(m[2]), stage, number(m[4])}}
		}
	}
	return version{}
}

// demoteOlderVersions lowers the prior of the files in a version's folder, if others
// lie in a later one beside it and the query does not name the older. A file that is
// both in v1 and beside it shows that v1 has been left behind, too.
func (q *Query) demoteOlderVersions(files []*file) {
	versions, latest := make([]version, len(files)), map[string][]int{}
	for i, f := range files {
		v := versionOf(f.path)
		versions[i] = v
		moved := strings.Replace(f.path, "v1/", "", 1)
		if v.major == "v1" && slices.ContainsFunc(files, func(other *file) bool { return other != f && other.path == moved }) {
			v.order = []int{2}
		}
		if slices.Compare(v.order, latest[v.parent]) > 0 {
			latest[v.parent] = v.order
		}
	}
	for i, v := range versions {
		if _, named := q.find(termOf([]byte(v.major))); !named && slices.Compare(v.order, latest[v.parent]) < 0 {
			files[i].prior *= olderVersion
		}
	}
}
