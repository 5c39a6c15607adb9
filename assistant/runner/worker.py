"""A local worker's process: reads assignments from stdin, answers on stdout, and ends as soon as stdin closes."""

import os
import pickle
import queue
import shutil
import sys
import threading


def serve(scratch: str) -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a trial prints must stay out of the answers
    received = queue.SimpleQueue[bytes]()

    def listen() -> None:
        try:
            while True:
                received.put(pickle.load(sys.stdin.buffer))
        finally:  # the parent is gone, even if by kill -9; the renderer follows us in the same way
            shutil.rmtree(scratch, ignore_errors=True)
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()

    from assistant.runner.assignment import carry_out

    while True:
        pickle.dump(carry_out(pickle.loads(received.get())), answers)
        answers.flush()


if __name__ == "__main__":
    serve(sys.argv[1])
