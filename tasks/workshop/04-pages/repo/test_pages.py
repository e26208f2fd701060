import unittest

from pages import page, page_count


class PagesTest(unittest.TestCase):
    def test_full_pages(self):
        self.assertEqual(page_count(30, 10), 3)

    def test_a_part_page_counts(self):
        self.assertEqual(page_count(31, 10), 4)

    def test_an_empty_list_has_one_empty_page(self):
        self.assertEqual(page([], 1), [])

    def test_the_last_page_holds_the_rest(self):
        self.assertEqual(page(list("abcdefg"), 3, per_page=3), ["g"])

    def test_a_page_past_the_end_is_refused(self):
        with self.assertRaises(IndexError):
            page(list("abcdef"), 3, per_page=3)
