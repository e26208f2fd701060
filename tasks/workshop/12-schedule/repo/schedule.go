// Package schedule finds time for a meeting.
package schedule

import "example.com/schedule/span"

// Free returns the parts of the day that no meeting takes up. Every meeting lies within the day.
func Free(day span.Span, meetings []span.Span) []span.Span {
	var free []span.Span
	from := day.Start
	for _, busy := range span.Merge(meetings) {
		if busy.Start > from {
			free = append(free, span.Span{Start: from, End: busy.Start})
		}
		from = busy.End
	}
	if from < day.End {
		free = append(free, span.Span{Start: from, End: day.End})
	}
	return free
}

// FirstFit returns the earliest start for a new meeting of this length, or -1.
func FirstFit(day span.Span, meetings []span.Span, minutes int) int {
	for _, gap := range Free(day, meetings) {
		if gap.Minutes() >= minutes {
			return gap.Start
		}
	}
	return -1
}
