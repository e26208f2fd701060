"""JavaScript, and TypeScript, whose grammars extend it."""

from dataclasses import replace

from tether_tui.judge.languages.language import Editing, Language

JAVASCRIPT = Language(
    name="javascript",
    suffixes=(".js", ".jsx", ".mjs", ".cjs"),
    grammar="tree_sitter_javascript:language",
    line_comment="//",
    functions=(
        "function_declaration",
        "generator_function_declaration",
        "method_definition",
        "function_expression",
        "generator_function",
        "arrow_function",
    ),
    classes=("class_declaration", "class"),
    constants=("variable_declarator",),
    strings=("string", "template_string"),
    numbers=("number",),
    comments=("comment",),
    imports="""
        (_ source: (string) @module)
        (call_expression function: _ @call arguments: (arguments . (string) @module)
            (#any-of? @call "require" "import"))
    """,
    editing=Editing(("import_statement",), wrappers=("%s", "class _ {\n%s\n}", "_ = {\n%s\n}")),
)
TYPESCRIPT = replace(
    JAVASCRIPT,
    name="typescript",
    suffixes=(".ts", ".mts", ".cts"),
    grammar="tree_sitter_typescript:language_typescript",
    classes=(*JAVASCRIPT.classes, "abstract_class_declaration", "interface_declaration", "enum_declaration"),
)
TSX = replace(TYPESCRIPT, name="tsx", suffixes=(".tsx",), grammar="tree_sitter_typescript:language_tsx")
