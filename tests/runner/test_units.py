"""Worker processes."""

import os
import signal
import sys

import joblib
import psutil
import pytest

two_cores = pytest.mark.skipif(joblib.cpu_count() < 2, reason="--jobs never exceeds the cores")


@two_cores
def test_jobs_run_units_side_by_side(lab):
    command = ("run", "probe.yaml", "--sweep", "x=1,2,3", "--jobs", 2, "--out", "out")
    with lab.start(*command) as process:
        with lab.switch("hold 1"):
            lab.wait_until(lambda: 2 in lab.values("finished"))
        lab.finish(process)
    assert [pid for _, pid, _ in lab.events("loaded")] == [process.pid]
    assert lab.column("out/probe/values.csv", "value") == ["10", "20", "30"]


@two_cores
@pytest.mark.parametrize("flags", [(), ("--overlap-timed",)])
def test_timed_units_run_alone_by_default(lab, flags):
    lab.call("run", "timed_probe.yaml", "--sweep", "x=1,2,3", "--jobs", 2, *flags)
    [(_, client, _)] = lab.events("loaded")
    assert {pid == client for _, pid, _ in lab.events("started")} == {not flags}


@two_cores
def test_whole_experiments_go_to_workers_unless_timed(lab):
    lab.write("second.yaml", "study: probe\ndata: {path: number.txt}\nparameters: {x: 2}")
    lab.write("timed.yaml", "study: timed_probe\ndata: {path: number.txt}\nparameters: {x: 3}")
    lab.call("run", "timed.yaml", "probe.yaml", "second.yaml", "--jobs", 2)
    client = lab.events("loaded")[0][1]
    assert [x for _, pid, x in lab.events("started") if pid == client] == ["3"]
    assert lab.column("results/second/values.csv", "value") == ["20"]


@two_cores
def test_a_worker_process_that_dies_fails_the_command_with_a_message(lab):
    with lab.switch("crash 2"):
        output = lab.call("run", "probe.yaml", "--sweep", "x=1,2", "--jobs", 2, status=1)
    assert "A worker process died" in output


@two_cores
@pytest.mark.skipif(sys.platform == "win32", reason="there are no process groups to signal")
@pytest.mark.parametrize("how", ["ctrl-c", "kill"])
def test_workers_end_with_the_command_and_finished_units_are_kept(lab, store, how):
    command = ("run", "probe.yaml", "--sweep", "x=1,2,3", "--out", "out")
    with lab.switch("hold 2"), lab.start(*command, "--jobs", 2) as process:
        lab.wait_until(lambda: len(list(store.glob("[!.]*"))) == 2 and 2 in lab.values("started"))
        workers = [psutil.Process(pid) for _, pid, _ in lab.events("started")]
        if how == "ctrl-c":
            os.killpg(process.pid, signal.SIGINT)
            lab.finish(process, status=130)
        else:
            process.kill()
            process.wait()
        lab.wait_until(lambda: all(map(has_ended, workers)))
    assert sorted(lab.values("finished")) == [1, 3]
    assert "2 of 3 units were reused" in lab.call(*command)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_workers_divide_the_cores_among_them(monkeypatch):
    from svmlab.runner.units import Pool, Processes, Unit

    def threads(_, __):
        import numpy  # noqa: F401
        import threadpoolctl

        return max((pool["num_threads"] for pool in threadpoolctl.threadpool_info()), default=1)

    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "64")
    outcomes = Pool(Processes(2)).run([Unit("", threads, dict, None)] * 2, "")
    assert max(outcome.result for outcome in outcomes) <= max(1, joblib.cpu_count() // 2)
