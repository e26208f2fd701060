// Package span has stretches of time, in minutes since midnight.
package span

import "sort"

// Span includes its start and not its end.
type Span struct {
	Start, End int
}

// Minutes is the length of the span.
func (s Span) Minutes() int {
	return s.End - s.Start
}

// Merge joins the spans that overlap or touch, and returns them in order.
func Merge(spans []Span) []Span {
	sorted := append([]Span(nil), spans...)
	sort.Slice(sorted, func(i, j int) bool { return sorted[i].Start < sorted[j].Start })
	var merged []Span
	for _, next := range sorted {
		last := len(merged) - 1
		if last < 0 || next.Start > merged[last].End {
			merged = append(merged, next)
		} else {
			merged[last].End = next.End
		}
	}
	return merged
}
