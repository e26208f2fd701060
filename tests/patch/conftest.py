from tests.support.workspaces import create, either_way_of_laying, project

__all__ = ["create", "either_way_of_laying", "project"]
