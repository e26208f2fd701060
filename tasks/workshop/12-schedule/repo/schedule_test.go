package schedule

import (
	"reflect"
	"testing"

	"example.com/schedule/span"
)

type spans = []span.Span

var day = hours(9, 17)

func hours(from, to int) span.Span {
	return span.Span{Start: from * 60, End: to * 60}
}

func TestFree(t *testing.T) {
	cases := []struct {
		name           string
		meetings, want spans
	}{
		{"no meetings", nil, spans{day}},
		{"meetings that overlap", spans{hours(11, 13), hours(10, 12)}, spans{hours(9, 10), hours(13, 17)}},
		{"a meeting inside another", spans{hours(9, 14), hours(10, 11)}, spans{hours(14, 17)}},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			if got := Free(day, c.meetings); !reflect.DeepEqual(got, c.want) {
				t.Errorf("Free(%v) = %v, want %v", c.meetings, got, c.want)
			}
		})
	}
}

func TestFirstFit(t *testing.T) {
	meetings := spans{hours(10, 15), hours(11, 12), hours(9, 10)}
	if got, want := FirstFit(day, meetings, 90), 15*60; got != want {
		t.Errorf("FirstFit(%v, 90) = %d, want %d", meetings, got, want)
	}
}
