"""Records the README's picture of the page at work: `python -m scripts.record_page`."""

import io
import tempfile
from pathlib import Path

from PIL import Image

from assistant.bench.browser import running_page

REQUESTS = ("turn on the faucet", "now pour the jug into the bowl")
SIZE, FRAME = (952, 602), 250  # px and ms
FILE = Path(__file__).parents[1] / "docs" / "page.gif"


def main() -> None:
    frames: list[Image.Image] = []
    with tempfile.TemporaryDirectory() as home, running_page("--home", home, "--seed", "2") as (page, _):

        def shoot() -> None:
            frames.append(Image.open(io.BytesIO(page.screenshot())).convert("RGB").resize(SIZE))
            page.wait_for_timeout(FRAME)

        page.wait_for_timeout(30_000)  # for the models
        for number, request in enumerate(REQUESTS, 1):
            for word in request.split():
                page.get_by_label("Request").press_sequentially(f"{word} ")
                shoot()
            page.keyboard.press("Enter")
            while not page.locator(f'#status[data-finished="{number}"]').count():
                shoot()
            for _again in range(8):
                shoot()
    # With one palette and no dithering, only what moves takes room.
    sheet = Image.new("RGB", (SIZE[0], SIZE[1] * 4))
    for row in range(4):
        sheet.paste(frames[(len(frames) - 1) * row // 3], (0, SIZE[1] * row))
    palette = sheet.quantize(255, Image.Quantize.FASTOCTREE)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(FILE, save_all=True, append_images=rest, duration=FRAME, loop=0)


if __name__ == "__main__":
    main()
