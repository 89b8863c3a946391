"""The process's entry point. It imports little, so that Ctrl-C is handled from the start."""

try:
    import _thread
    import signal
    import sys
    import threading
    import time
    import traceback
    from types import FrameType
except KeyboardInterrupt:
    raise SystemExit(130) from None

IMPORT_SECONDS = 3  # the longest that Ctrl-C waits for an import
RETRY_SECONDS = 0.005


class _CtrlC:
    """Raises KeyboardInterrupt, but only where it will get through.

    In an import, a library may swallow it or turn it into an ImportError. In a finaliser or a
    callback from compiled code, Python prints it and carries on.
    """

    def __init__(self) -> None:
        self.pressed_at: float | None = None

    def handle(self, _signal: int, frame: FrameType | None) -> None:
        self.pressed_at = self.pressed_at or time.monotonic()
        files = (outer.f_code.co_filename for outer, _ in traceback.walk_stack(frame))
        importing = any(file.startswith("<frozen importlib") for file in files)
        if not importing or time.monotonic() > self.pressed_at + IMPORT_SECONDS:
            raise KeyboardInterrupt
        self._repeat()

    def on_unraisable(self, unraisable: sys.UnraisableHookArgs) -> None:
        if unraisable.exc_type is KeyboardInterrupt:
            self._repeat()
        else:
            sys.__unraisablehook__(unraisable)

    def _repeat(self) -> None:
        timer = threading.Timer(RETRY_SECONDS, _thread.interrupt_main)
        timer.daemon = True
        timer.start()


def main() -> None:
    ctrl_c = _CtrlC()
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # a background job ignores it
        signal.signal(signal.SIGINT, ctrl_c.handle)
        sys.unraisablehook = ctrl_c.on_unraisable
    try:
        from svmlab import cli

        if not ctrl_c.pressed_at:
            cli.main()
    finally:
        if ctrl_c.pressed_at:  # whatever the interrupt has become on its way here
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            sys.exit(130)


if __name__ == "__main__":
    main()
