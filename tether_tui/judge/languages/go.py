"""Go."""

from tether_tui.judge.languages.language import Editing, Language

_PACKAGES = (
    "bufio bytes cmp context encoding/json errors fmt io maps math math/big math/bits net/url os "
    "path/filepath reflect regexp slices sort strconv strings sync time unicode unicode/utf8"
)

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
    editing=Editing(
        ("package_clause", "import_declaration"),
        {path.rpartition("/")[2]: f'import "{path}"' for path in _PACKAGES.split()},
        copies_imports=False,
    ),
)
