"""Go."""

from tether_tui.languages.language import Language

GO = Language(
    name="go",
    suffixes=(".go",),
    grammar="tree_sitter_go:language",
    line_comment="//",
    functions=("function_declaration", "method_declaration", "func_literal"),
    classes=("type_spec",),
    constants=("const_spec", "var_spec"),
    strings=("interpreted_string_literal", "raw_string_literal", "rune_literal"),
    numbers=("int_literal", "float_literal"),
    comments=("comment",),
    imports="(import_spec path: (_) @module)",
)
