// Package order sorts as package slices does, in less code. The compiler copies
// the sorts of slices for each type of element, at up to 20 KB a copy, while these
// share one. Use slices where a profile shows the sort.
package order

import (
	"iter"
	"slices"
	"sort"
)

// Sort is [slices.SortFunc].
func Sort[E any](list []E, compare func(a, b E) int) {
	sort.Slice(list, func(i, j int) bool { return compare(list[i], list[j]) < 0 })
}

// Stable is [slices.SortStableFunc].
func Stable[E any](list []E, compare func(a, b E) int) {
	sort.SliceStable(list, func(i, j int) bool { return compare(list[i], list[j]) < 0 })
}

// Sorted is [slices.SortedFunc].
func Sorted[E any](values iter.Seq[E], compare func(a, b E) int) []E {
	list := slices.Collect(values)
	Sort(list, compare)
	return list
}
