"""Adding the helpers and imports that a rewritten function uses and its file lacks."""

from tree_sitter import Node

from tether_tui.judge.languages.code import first_line, last_line, names_in, text_of, walk
from tether_tui.workers.direct.source import CodeFile, Function, statements


def with_helpers(old: Function, new: Function, lines: list[str]) -> list[str]:
    """`lines` is the file of `old`, with `new` already in it."""
    source, reply, editing = old.source, new.source, old.source.editing
    assert source.module and reply.module
    top = statements(source.module.root)
    defined = {name for node in top for name in _names_bound(source, node)}
    defined |= {module.rpartition("/")[2] for module in source.module.imports if not editing.copies_imports}
    needed, modules = new.names - defined, _used_as_modules(new.definition.node)
    helpers, imports, blank = list[str](), list[str](), [""] if editing.braces else ["", ""]
    for node in reversed(statements(reply.module.root)):
        bound = _names_bound(reply, node)
        is_import = node.type in editing.preamble and editing.copies_imports
        is_function = any(_holds(node, function) for function in reply.units)
        # Other statements after the function are examples of its use.
        is_helper = is_function or (last_line(node) < new.start and "=" in text_of(node))
        if _holds(node, new) or not bound & needed or not (is_import or is_helper):
            continue
        if is_import:
            imports.insert(0, reply.code_of(node))
        else:
            helpers[:0] = [*reply.code_of(node).split("\n"), *blank]
            needed, modules = needed | (names_in(node) - defined), modules | _used_as_modules(node)
        defined |= bound
    # Small models often use a standard module without importing it.
    imports += filter(None, map(editing.standard_imports.get, sorted(modules - defined)))

    above = source.start_with_comments(first_line(next(n for n in top if last_line(n) >= old.start))) - 1
    preamble = [
        last_line(node) for node in top if first_line(node) <= above and node.type in editing.preamble
    ]
    at, gap = (preamble[-1], []) if preamble else (above, blank * bool(imports))
    return [*lines[:at], *imports, *gap, *lines[at:above], *helpers, *lines[above:]]


def _holds(node: Node, function: Function) -> bool:
    return first_line(node) <= function.start <= last_line(node)


def _names_bound(source: CodeFile, node: Node) -> set[str]:
    """What a top-level statement defines. For any other than a definition, every name in it."""
    assert source.module
    lines = range(first_line(node), last_line(node) + 1)
    inside = (each for each in source.module.definitions if each.start in lines)
    own = {each.name for each in inside if not each.owner or node.type == "method_declaration"}
    return own | names_in(node) if not own or node.type.startswith(("if", "try")) else own


def _used_as_modules(node: Node) -> set[str]:
    """The names that appear only before a dot. A variable also appears where it gets its value."""
    names = [inner for inner in walk(node) if inner.type == "identifier"]
    names = [name for name in names if not (name.prev_sibling and name.prev_sibling.type == ".")]
    bare = {text_of(name) for name in names if not (name.next_sibling and name.next_sibling.type == ".")}
    return set(map(text_of, names)) - bare
