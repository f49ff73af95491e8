"""Dumps are read when they are asked for."""

import threading
from concurrent.futures import ThreadPoolExecutor

from tb_plugin_msinsight.backend.store import open_logdir
from tb_plugin_msinsight.backend.store.dumps import Dumps
from tests.support.dump_files import layers, write_dump


def test_a_slow_dump_holds_up_no_other_and_is_read_once(tmp_path):
    for place in ("step0/rank0", "Step1/Rank2"):
        write_dump(tmp_path, layers(), place)
    dumps = Dumps(open_logdir(tmp_path).runs["."])
    slow, begun, released, readings = dumps.bundles[0, 0], threading.Event(), threading.Event(), []
    read = slow.read

    def read_slowly():
        readings.append(None)
        begun.set()
        released.wait()
        return read()

    slow.read = read_slowly
    with ThreadPoolExecutor(3) as pool:
        try:
            waiting = [pool.submit(dumps.get, (0, 0)) for _ in range(2)]
            assert begun.wait(60)
            assert pool.submit(dumps.get, (1, 2)).result(60).rank == 2
        finally:
            released.set()
    assert waiting[0].result() is waiting[1].result()
    assert len(readings) == 1
