from standard_tool import Toolset, standard_tool


def running(execute, **options):
    return Toolset([standard_tool(name="run", description="", execute=execute, **options)])
