"""Carries the watch into other threads, which do not inherit context variables, and counts those still at work."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from nightclerk._upstream.patching import wraps
from nightclerk._upstream.traffic import current_watch, is_fenced, unwatched, watching

Original = Callable[..., Any]


@wraps("concurrent.futures.thread:ThreadPoolExecutor.submit")
def _submit(original: Original, pool: Any, function: Original, /, *args: Any, **kwargs: Any) -> Any:
    if (watch := current_watch()) is None or watch.over:
        return original(pool, function, *args, **kwargs)
    fenced, job = is_fenced(), object()

    def work() -> Any:
        try:
            with watching(watch, fenced=fenced):
                return function(*args, **kwargs)
        finally:
            watch.jobs.discard(job)  # Before the future is done, or its caller could still find it here.

    watch.jobs.add(job)
    try:
        with unwatched():  # The pool's own thread outlives this job.
            future: Future[Any] = original(pool, work)
    except BaseException:
        watch.jobs.discard(job)
        raise
    future.add_done_callback(lambda _: watch.jobs.discard(job))
    return future


@wraps("threading:Thread.start")
def _start(original: Original, thread: threading.Thread) -> Any:
    """Such a thread is never fenced: it may be a library's, which goes on to serve the whole process."""
    if (watch := current_watch()) and watch.sees_other_writes and not watch.over:
        run = thread.run

        def watched() -> None:
            try:
                with watching(watch, fenced=False):
                    run()
            finally:
                vars(thread).pop("run", None)

        vars(thread)["run"] = watched
        # A thread inherits being a daemon. One that was made so on purpose is in the background for good.
        if not thread.daemon or threading.current_thread().daemon:
            watch.threads.append(thread)
    return original(thread)
