from sweepspace_tui.codemap.loaders import WORTH_PROCESSES, Loaders, load_batch
from tests.support.processes import running_module
from tests.support.projects import write_files


def loader_processes():
    return running_module("sweepspace_tui.codemap.loaders")


def test_a_process_loads_the_same_as_a_thread_even_after_it_is_killed(folder):
    stamps, loaders = {"shop/cart.py": 1, "README.md": 2}, Loaders()
    expected = load_batch(folder, stamps, set())
    assert loaders.submit(folder, stamps, set(), apart=True).result() == expected
    loader_processes()[0].kill()
    assert loaders.submit(folder, stamps, set(), apart=True).result() == expected
    loaders.close()


async def test_a_large_project_is_mapped_whole_and_leaves_no_loader(folder, code_map):
    write_files(folder, {f"m/m{n}.py": f"def f{n}(): pass\n" for n in range(WORTH_PROCESSES)})
    assert (await code_map.refresh()).symbols > WORTH_PROCESSES
    assert loader_processes() == []
