// Package seq maps, filters and groups slices. It imports nothing.
package seq

// Map returns what read makes of each item.
func Map[T, U any](items []T, read func(T) U) []U {
	values := make([]U, len(items))
	for i, item := range items {
		values[i] = read(item)
	}
	return values
}

// Filter returns the items to keep, or nil.
func Filter[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// GroupBy keeps the order in which groups, and the items within each, first appear.
func GroupBy[T any, K comparable](items []T, key func(T) K) (groups [][]T) {
	places := map[K]int{}
	for _, item := range items {
		i, found := places[key(item)]
		if !found {
			i, groups = len(groups), append(groups, nil)
			places[key(item)] = i
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}

// Every returns a value of each item, or nil if one lacks it.
func Every[R, T any](items []R, read func(R) *T) []T {
	var values []T
	for _, item := range items {
		value := read(item)
		if value == nil {
			return nil
		}
		values = append(values, *value)
	}
	return values
}

// Distinct lists the keys of items in order of first appearance.
func Distinct[T any, K comparable](items []T, key func(T) K) []K {
	return Map(GroupBy(items, key), func(same []T) K { return key(same[0]) })
}

// First returns up to most items from the start.
func First[T any](items []T, most int) []T { return items[:min(len(items), most)] }
