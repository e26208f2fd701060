"""Rust."""

from tether_tui.judge.languages.language import Editing, Language

RUST = Language(
    name="rust",
    suffixes=(".rs",),
    grammar="tree_sitter_rust:language",
    line_comment="//",
    functions=("function_item",),
    classes=("impl_item", "trait_item", "struct_item", "enum_item"),
    constants=("const_item", "static_item"),
    strings=("string_literal", "raw_string_literal", "char_literal"),
    numbers=("integer_literal", "float_literal"),
    comments=("line_comment", "block_comment"),
    imports="(use_declaration argument: (_) @module) (mod_item name: (_) @module !body)",
    editing=Editing(("use_declaration",)),
)
