package problem

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
)

const maxShownChoices = 40

// Choices lists the known names, after the one that was probably meant.
func Choices[S ~string](given S, known []S) string {
	if len(known) == 0 {
		return "None is declared"
	}
	var quoted []string
	for _, name := range known[:min(len(known), maxShownChoices)] {
		quoted = append(quoted, fmt.Sprintf("%q", name))
	}
	if rest := len(known) - len(quoted); rest > 0 {
		quoted = append(quoted, fmt.Sprintf("and %d more", rest))
	}
	return strings.TrimSpace(DidYouMean(given, known) + " Choose from " + strings.Join(quoted, ", "))
}

// DidYouMean asks about the nearest known name. It is empty when none is near.
func DidYouMean[S ~string](given S, known []S) string {
	if len(given) > maxNameLength {
		return ""
	}
	question, best := "", max(3, len(given)/3+1)
	for _, name := range known {
		distance := levenshtein.Distance(strings.ToLower(string(given)), strings.ToLower(string(name)), nil)
		if distance < best {
			question, best = fmt.Sprintf("Did you mean %q?", name), distance
		}
	}
	return question
}

// ChoicesIn is Choices for the keys of a map.
func ChoicesIn[T any](given string, known map[string]T) string {
	return Choices(given, slices.Sorted(maps.Keys(known)))
}
