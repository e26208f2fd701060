import unittest

from planner import CycleError, build_order
from rules import parse_rules

RULES = parse_rules("""
    app: ui.o net.o   # the program
    ui.o: ui.c config.h
    net.o: net.c config.h
    config.h: config.in
    docs: manual.md config.h
""")


class BuildOrderTest(unittest.TestCase):
    def test_dependencies_come_first(self):
        self.assertEqual(build_order(RULES, ["ui.o"]), ["config.h", "ui.o"])

    def test_a_shared_dependency_is_built_once(self):
        self.assertEqual(build_order(RULES, ["app"]), ["config.h", "ui.o", "net.o", "app"])

    def test_two_goals_can_share_their_work(self):
        self.assertEqual(build_order(RULES, ["docs", "net.o"]), ["config.h", "docs", "net.o"])

    def test_a_cycle_is_named(self):
        with self.assertRaisesRegex(CycleError, "^b -> c -> b$"):
            build_order(parse_rules("a: b\nb: c\nc: b"), ["a"])
