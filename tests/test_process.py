"""How the library behaves in a process: imports, threads, forks, signals and lack of memory."""

import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import floodplane as fp
from floodplane import _core, _engine

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's process controls")


def run(code, **environment):
    code = "import numpy as np, floodplane as fp\n" + textwrap.dedent(code)
    return subprocess.run(
        [sys.executable, "-c", code],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=300,
    )


def test_import_loads_only_numpy():
    code = """
        import sys, numpy
        before = set(sys.modules)
        from floodplane import *
        print(*{name.split(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
    """
    loaded = subprocess.check_output([sys.executable, "-c", textwrap.dedent(code)], text=True)
    assert set(loaded.split()) <= {"floodplane", "numpy"}


def test_operations_are_listed_before_they_are_loaded():
    code = "import sys; print(set(fp.__all__) <= set(dir(fp)), 'floodplane._ops' in sys.modules)"
    assert run(code).stdout.split() == ["True", "False"]
    assert not hasattr(fp, "flood_fill")


@pytest.mark.parametrize("switch", ["", "auto", "portable"])
def test_the_switch_picks_the_build(switch):
    vector = switch != "portable" and _core.cpu_has_avx2()
    code = "from floodplane._engine import core; print(core.__name__)"
    name = run(code, FLOODPLANE_SIMD=switch).stdout.strip()
    assert name == ("floodplane._core_avx2" if vector else "floodplane._core")


def test_a_mistyped_switch_is_an_error():
    assert "'auto' or 'portable'" in run("fp.flood", FLOODPLANE_SIMD="portabel").stderr


def test_many_callers_at_once():
    grids = [np.random.default_rng(n).random((500, 700)) < 0.4 for n in range(4)]
    expected = [fp.fill_holes(grid, workers=1) for grid in grids]

    def agrees(n):
        return np.array_equal(fp.fill_holes(grids[n % 4], workers=1 + n % 5), expected[n % 4])

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(agrees, range(400)))


@on_linux
def test_forking_and_exiting_while_another_thread_is_filling():
    result = run("""
        import os, threading
        grid = np.random.default_rng(0).random((500, 700)) < 0.4
        expected = fp.fill_holes(grid, workers=1)
        def keep_filling():
            while True:
                fp.fill_holes(grid, workers=3)
        threading.Thread(target=keep_filling, daemon=True).start()
        statuses = set()
        for _ in range(30):
            if not (child := os.fork()):
                os._exit(0 if np.array_equal(fp.fill_holes(grid, workers=3), expected) else 1)
            statuses.add(os.waitpid(child, 0)[1])
        print(statuses, flush=True)
    """)
    assert result.stdout == "{0}\n", result.stderr
    assert result.returncode == 0, result.stderr


@on_linux
@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("call", ["fp.fill_depressions(", "fp.clear_border(connectivity=6, image="])
def test_a_signal_stops_a_call_before_it_writes(call, workers):
    # With 728 neighbours these take seconds, nearly all in one call of the core. Signals that
    # waited for it to return would merge into one, and the third would never come.
    result = run(f"""
        import itertools, signal
        grid = np.random.default_rng(0).integers(1, 3, (8, 8, 8, 8, 48, 128), np.uint8)
        out = np.full_like(grid, 9)
        count = itertools.count(1)
        def handle(*_):
            if next(count) == 3:
                raise KeyboardInterrupt
        signal.signal(signal.SIGALRM, handle)
        signal.setitimer(signal.ITIMER_REAL, 0.1, 0.1)
        try:
            {call}grid, out=out, workers={workers})
        except KeyboardInterrupt:
            print((out == 9).all(), fp.fill([0, 0], 0, 1, workers=2))
        signal.setitimer(signal.ITIMER_REAL, 0)
    """)
    assert result.stdout == "True [1 1]\n", result.stderr


@on_linux
@pytest.mark.parametrize("workers", [1, 2])
def test_running_out_of_memory_is_a_memory_error(workers):
    result = run(f"""
        import resource
        grid = np.zeros((8000, 8000), np.uint8)
        grid[::2, ::2] = grid[1::2, 1::2] = 1
        size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (size + 150_000_000, resource.RLIM_INFINITY))
        for function in (fp.fill_depressions, fp.fill_label_holes):
            try:
                function(grid, workers={workers})
            except MemoryError:
                print("MemoryError")
        print(fp.fill([0, 0], 0, 1))
    """)
    assert result.stdout == "MemoryError\nMemoryError\n[1 1]\n", result.stderr


@on_linux
@pytest.mark.parametrize("workers", [4, 16])
def test_new_threads_survive_every_memory_limit(workers):
    # What goes wrong depends on which thread finds the memory gone, so many limits are tried.
    result = run(f"""
        import os, resource
        grid = (np.indices((1000, 1000)).sum(axis=0) % 2).astype(np.uint8)
        fill = fp.fill_label_holes  # which is imported now, since Python may not survive it later
        def fill_with(spare):
            size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_AS, (size + spare, resource.RLIM_INFINITY))
            try:
                fill(grid, workers={workers})
            except MemoryError:
                return 12
            return 0
        statuses = set()
        for spare in [*range(0, 50_000_000, 400_000), 10**10]:
            if not (child := os.fork()):
                os._exit(fill_with(spare))
            statuses.add(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        print(sorted(statuses))
    """)
    assert result.stdout == "[0, 12]\n", result.stderr


@pytest.mark.parametrize(
    ("membership", "files", "cpus"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/", {"cpu.max": "max 100000"}, None),
        ("0::/a/b", {"a/cpu.max": "300000 100000", "a/b/cpu.max": "800000 100000"}, 3),
        ("0::/a", {"other/cpu.max": "100000 100000"}, None),
        ("3:cpu,cpuacct:/a", {"cpu/a/cpu.cfs_quota_us": "50", "cpu/a/cpu.cfs_period_us": "100"}, 1),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100"}, None),
    ],
)
def test_a_containers_cpu_quota(tmp_path, monkeypatch, membership, files, cpus):
    for name, text in (files | {"cgroup": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert _engine.cpu_quota(tmp_path, tmp_path / "cgroup") == cpus
    monkeypatch.setattr(_engine, "cpu_quota", lambda *_: 1)
    assert _engine.default_threads(1 << 30) == 1


@on_linux
def test_a_thread_that_cannot_start_is_known_by_pythons_words():
    result = run("""
        import threading
        from floodplane._io.errors import is_for_want_of_threads
        threading.stack_size(1 << 60)
        try:
            threading.Thread().start()
        except RuntimeError as error:
            print(is_for_want_of_threads(error))
    """)
    assert result.stdout == "True\n", result.stderr
