"""The `affordant` command. It imports what is slow only after the arguments have been read."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from assistant.ending import exit_status
from tools.errors import BadInput

PAGE_PACE = 1.5


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BadInput(f"{message}. See `{self.prog} --help`.")


def _parser() -> argparse.ArgumentParser:
    # With no defaults here, an option means the same before and after the subcommand.
    shared = _Parser(add_help=False, argument_default=argparse.SUPPRESS)
    shared.add_argument(
        "--scene", help="a built-in scene (kitchen, the default, faucet or franka_kitchen) or a scene file"
    )
    shared.add_argument("--robot", metavar="CELL.toml", help="a real arm, in place of the simulator")
    shared.add_argument("--seed", type=int, help="draws the built-in scene and the search (default 0)")
    shared.add_argument(
        "--home", help="the folder for what is remembered (default: AFFORDANT_HOME, else the platform's data folder)"
    )
    shared.add_argument("--model", help="built-in (the default) or openai:NAME")
    shared.add_argument("--base-url", help="an OpenAI-compatible server, such as http://localhost:11434/v1")
    shared.add_argument("--finder", help="auto (the default), examples, grounding-dino or lang-sam")

    about = "Ask a robot arm to operate an object. With no command, opens the chat page."
    parser = _Parser(prog="affordant", description=about, parents=[shared])
    parser.add_argument("--port", type=int, help="of the page (default: 7860, or any free one)")
    parser.add_argument("--host", default="127.0.0.1", help="any other than loopback needs AFFORDANT_PASSWORD")
    parser.add_argument("--no-browser", action="store_true", help="only print the page's address")
    commands = parser.add_subparsers(dest="command")
    ask = commands.add_parser("ask", parents=[shared], help="make requests in the terminal")
    ask.add_argument("text", nargs="*", metavar="TEXT", help="one request in words, or several, each in quotes")
    ask.add_argument(
        "--image", action="append", default=[], metavar="FILE", help="a goal picture; twice for before and goal"
    )
    ask.add_argument("--json", action="store_true", help="print the reply and the tool calls as JSON")
    teach = commands.add_parser("teach", parents=[shared], help="learn a new action from a recording")
    teach.add_argument("action", metavar="ACTION", help="its name")
    teach.add_argument(
        "file",
        type=Path,
        nargs="?",
        metavar="DEMO_FILE",
        help="poses of the hand; with --robot and none, guide the arm",
    )
    teach.add_argument("--object", metavar="NAME", help="anchor the motion to a part of this object in the scene")
    teach.add_argument("--click", type=float, nargs=2, metavar=("U", "V"), help="that part's pixel (default: its grip)")
    teach.add_argument("--units", help="of the positions: m (the default), cm, mm or in")
    teach.add_argument("--orientation", help="xyzw (the default), wxyz, euler or rotvec")
    teach.add_argument("--take", type=int, default=1, help="of an array with several (default 1)")
    teach.add_argument(
        "--replay", type=Path, metavar="OUT.csv", help="write the DMP's replay, in the recording's frame"
    )
    teach.add_argument("--json", action="store_true", help="print the result as JSON")
    for name, what in (
        ("locate", "find an object in your own picture"),
        ("propose", "rank contact poses for one frame"),
    ):
        command, proposing = commands.add_parser(name, parents=[shared], help=what), name == "propose"
        command.add_argument("name", metavar="NAME", help='of the object, such as mug or "left mug"')
        if proposing:
            command.add_argument("action", metavar="ACTION", help="turn_on, turn_off, open, close, pick_up or pour")
            for outcome in ("worked", "failed"):
                command.add_argument(
                    f"--{outcome}", type=int, action="append", default=[], metavar="RANK", help="learn this first"
                )
        command.add_argument("image", type=Path, metavar="IMAGE")
        command.add_argument("--depth", type=Path, metavar="FILE", required=proposing, help="16-bit PNG or .npy")
        command.add_argument(
            "--camera", type=Path, metavar="FILE", required=proposing, help="JSON, YAML or a 3 x 3 matrix"
        )
        command.add_argument("--click", type=float, nargs=2, metavar=("U", "V"), help="a pixel of the object")
        command.add_argument("--mask", type=Path, metavar="OUT.png", help="write the mask")
        command.add_argument("--picture", type=Path, metavar="OUT.png", help="write a picture of the result")
        command.add_argument("--json", action="store_true", help="print the result as JSON")
    commands.add_parser("mcp", parents=[shared], help="offer the tools to an MCP client, over stdio")
    history = commands.add_parser("history", parents=[shared], help="list, export or delete past conversations")
    change = history.add_mutually_exclusive_group()
    change.add_argument("--export", nargs=2, metavar=("RECORD", "FILE"), help="an action as .json, .mp4, .webm or .gif")
    change.add_argument("--delete", metavar="CONVERSATION", help="its id, or all")
    history.add_argument("--json", action="store_true", help="print the list as JSON")
    doctor = commands.add_parser("doctor", parents=[shared], help="check the set-up; nothing moves")
    doctor.add_argument("--json", action="store_true", help="print the checks as JSON")
    calibrate = commands.add_parser("calibrate", parents=[shared], help="find a real camera's pose from a board")
    calibrate.add_argument("--camera", choices=("fixed", "wrist"), help="default: the cell's first")
    calibrate.add_argument("--board", type=Path, metavar="OUT.pdf", help="only write the board, to print")
    calibrate.add_argument("--square-mm", type=float, help="the side of its squares (default 35)")
    calibrate.add_argument("--json", action="store_true", help="print the result as JSON")
    many = _Parser(add_help=False)
    many.add_argument("--workers", type=int, metavar="N", help="trials at once (default: one for each core)")
    many.add_argument("--cluster", metavar="ADDRESS", help="of a running Ray cluster: HOST:PORT, or auto")
    practise = commands.add_parser("practise", parents=[shared, many], help="learn from many trials in the simulator")
    practise.add_argument("object", metavar="OBJECT", help='such as faucet or "left mug"')
    practise.add_argument("action", metavar="ACTION", help="turn_on, turn_off, open, close, pick_up, place or pour")
    practise.add_argument("--target", metavar="NAME", help="what to pour into, or to place on or in")
    practise.add_argument("--trials", type=int, default=20, metavar="N", help="each with the next seed (default 20)")
    practise.add_argument("--method", choices=("auto", "kdap"), default="auto", help="default: auto")
    practise.add_argument("--max-attempts", type=int, default=40, metavar="N", help="in a trial (default 40)")
    practise.add_argument("--vary", action="store_true", help="turn and shift a scene file for each trial")
    practise.add_argument(
        "--out", type=Path, default=Path("practice-results"), metavar="FOLDER", help="for the CSV and the report"
    )
    practise.add_argument("--json", action="store_true", help="print the result as JSON")
    bench = commands.add_parser("bench", parents=[shared, many], help="measure the published figures")
    bench.add_argument(
        "suite", metavar="SUITE", help="faucets, paper, kdap, seeing, chat, real, kitchen, scale or speed"
    )
    bench.add_argument("--requests", type=Path, metavar="FILE", help="for chat: labelled requests of your own")
    bench.add_argument("--scenes", type=Path, metavar="FOLDER", help="scene files with faucets or vessels of your own")
    bench.add_argument("--full", action="store_true", help="at the size of the published figures")
    bench.add_argument(
        "--out", type=Path, default=Path("bench-results"), metavar="FOLDER", help="for the CSV and the report"
    )
    bench.add_argument("--json", action="store_true", help="print the figures as JSON")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    return exit_status(lambda: _run(argv))


def _run(argv: Sequence[str] | None) -> int:
    args = _parser().parse_args(argv)
    if args.command == "bench":
        from assistant.bench.command import bench

        bench(args)
        return 0
    if args.command == "doctor":
        from assistant.doctor import doctor

        return doctor(args)
    if args.command == "calibrate":
        from assistant.calibrate_command import calibrate_camera

        return calibrate_camera(args)
    if "robot" in args and "scene" in args:
        raise BadInput("Give --robot for a real arm, or --scene for a simulated one, but not both.")
    if args.command == "history":
        from assistant.history_command import history

        return history(args)
    settings = {
        key: getattr(args, key)
        for key in ("scene", "seed", "home", "model", "base_url", "finder", "robot")
        if key in args
    }
    if args.command in ("locate", "propose"):
        from assistant.picture_commands import run_on_picture

        return run_on_picture(args, settings)
    if args.command == "practise":
        from assistant.practise_command import practise

        return practise(args, settings)
    if args.command == "teach":
        from assistant.teach_command import teach

        return teach(args, settings)
    if args.command == "ask" and not (args.text or args.image):
        raise BadInput("Give a request in words, or a goal picture with --image. See `affordant ask --help`.")

    from assistant.api import Assistant
    from tools.perception.photos import read_photo

    pictures = list(map(read_photo, getattr(args, "image", ())))
    with Assistant(**settings, pace=None if args.command else PAGE_PACE) as robot:
        if args.command == "ask":
            from assistant.terminal import ask

            return ask(robot, args.text, pictures, args.json)
        if args.command == "mcp":
            from assistant import mcp_server

            mcp_server.serve(robot)
            return 0
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor() as meanwhile:  # the renderer's process starts while Gradio is imported
            drawn = meanwhile.submit(robot.snapshot, "audience")
            from assistant.page.server import serve
        drawn.result()  # a missing graphics library should be named here, not leave a blank page
        serve(robot, args.host, args.port, not args.no_browser, settings.get("base_url"))
        return 0
