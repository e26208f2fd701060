import pytest
from rooms.diary import Diary, Unavailable


@pytest.fixture
def diary():
    diary = Diary()
    diary.book("08:00-09:30", "Ada")
    diary.book("10:30-12:00", "Grace")
    return diary


@pytest.mark.parametrize("when", ["09:00-10:00", "11:00-11:15", "10:00-13:00"])
def test_a_room_cannot_be_booked_twice(diary, when):
    with pytest.raises(Unavailable, match="clashes"):
        diary.book(when, "Linus")


def test_a_meeting_can_start_as_another_ends(diary):
    diary.book("12:00-13:00", "Linus")
    assert len(diary.bookings) == 3


def test_the_next_free_slot_fills_an_exact_gap(diary):
    assert diary.next_free(60) == "09:30-10:30"


def test_a_full_day_has_no_free_slot(diary):
    assert diary.next_free(7 * 60) is None


def test_the_building_closes_at_six(diary):
    with pytest.raises(Unavailable, match="open"):
        diary.book("17:30-18:30", "Linus")
