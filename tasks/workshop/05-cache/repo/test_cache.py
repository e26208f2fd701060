import unittest

from cache import Cache


class CacheTest(unittest.TestCase):
    def setUp(self):
        self.cache = Cache(2)
        self.cache.put("a", 1)
        self.cache.put("b", 2)

    def kept(self):
        return [key for key in "abc" if key in self.cache]

    def test_the_oldest_entry_is_dropped(self):
        self.cache.put("c", 3)
        self.assertEqual(self.kept(), ["b", "c"])

    def test_writing_an_entry_keeps_it(self):
        self.cache.put("a", 10)
        self.cache.put("c", 3)
        self.assertEqual(self.kept(), ["a", "c"])

    def test_reading_an_entry_keeps_it(self):
        self.cache.get("a")
        self.cache.put("c", 3)
        self.assertEqual(self.kept(), ["a", "c"])

    def test_hits_and_misses_are_counted(self):
        self.assertEqual(self.cache.get("b"), 2)
        self.assertEqual(self.cache.get("z", "none"), "none")
        self.assertEqual((self.cache.hits, self.cache.misses), (1, 1))
