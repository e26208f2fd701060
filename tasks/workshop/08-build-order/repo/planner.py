class CycleError(Exception):
    pass


def build_order(rules, goals):
    """Every target that `goals` need, once each and after its dependencies. Source files are left out."""
    order = []
    path = []

    def visit(target):
        if target in path:
            raise CycleError(" -> ".join([*path[path.index(target) :], target]))
        if target in order or target not in rules:
            return
        path.append(target)
        for dependency in rules[target]:
            visit(dependency)
        order.append(target)

    for goal in goals:
        visit(goal)
    return order
