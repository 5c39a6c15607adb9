"""How the command ends when something goes wrong, or it is told to end."""

import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress

from tools.errors import AffordantError, BadInput

_ASKING_TO_END = [signal.Signals[name] for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


class _Ended(KeyboardInterrupt):
    """It takes Ctrl-C's way out, which halts the arm and saves the action's record."""


def exit_status(command: Callable[[], int]) -> int:
    """Runs it. What is no bug of ours ends in one line, and no traceback."""
    heeded = [each for each in _ASKING_TO_END if signal.getsignal(each) == signal.SIG_DFL]  # not under nohup

    def handle_by(handler: Callable[..., None] | signal.Handlers) -> None:
        for each in heeded:
            signal.signal(each, handler)

    def end(number: int, _: object) -> None:
        handle_by(signal.SIG_DFL)  # a second one doesn't wait
        raise _Ended(number)

    handle_by(end)
    try:
        status = command()
        print(end="", flush=True)
        return status
    except AffordantError as error:
        return _tell(error, 2 if isinstance(error, BadInput) else 1)
    except OSError as error:
        try:
            print(end="", flush=True)
        except OSError:  # Python would try again as it exits
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141 if isinstance(error, BrokenPipeError) else _tell(error, 1)  # as in `affordant history | head`
    except MemoryError:
        return _tell("This machine has run out of memory.", 1)
    except _Ended as ended:
        return _tell(f"Ended by {signal.Signals(ended.args[0]).name}.", 128 + ended.args[0])
    except KeyboardInterrupt:
        return 130
    finally:
        handle_by(signal.SIG_DFL)


def _tell(cause: object, status: int) -> int:
    with suppress(OSError):  # the terminal may be what has gone
        print(f"affordant: {cause}", file=sys.stderr)
    return status
