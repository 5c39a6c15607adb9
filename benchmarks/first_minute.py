"""From the command to running water, on the page: `python -m benchmarks.first_minute [SCREENSHOT.png]`."""

import sys
import tempfile
import threading
import time

import psutil

from benchmarks.browser import running_page, say


def main() -> None:
    began, peak, done = time.monotonic(), 0, threading.Event()
    with tempfile.TemporaryDirectory() as home, running_page("--home", home) as (page, server):

        def watch_memory() -> None:
            nonlocal peak
            process = psutil.Process(server.pid)
            while not done.wait(0.1):
                peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children()]))

        threading.Thread(target=watch_memory, daemon=True).start()
        say(page, "turn on the faucet")
        print(f"page usable: {time.monotonic() - began:.1f} s")
        page.get_by_text("The faucet is on").wait_for()
        print(f"faucet on: {time.monotonic() - began:.1f} s\npeak memory, without the browser: {peak / 1e9:.2f} GB")
        done.set()
        if sys.argv[1:]:
            page.wait_for_timeout(1000)
            page.screenshot(path=sys.argv[1])


if __name__ == "__main__":
    main()
