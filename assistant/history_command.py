"""`affordant history`: lists, exports and deletes what was said and done."""

import json
import time
from argparse import Namespace
from collections import defaultdict
from typing import Any

from assistant.history import History
from assistant.home import home_folder
from assistant.report import summary
from tools.errors import BadInput


def history(args: Namespace) -> int:
    saved = History(home_folder(getattr(args, "home", None)))
    if args.export:
        if not args.export[0].isdecimal():
            raise BadInput(f"{args.export[0]!r} is no record's number. `affordant history` lists them.")
        print(saved.export(int(args.export[0]), args.export[1]))
    elif args.delete:
        for key in [each["id"] for each in saved.conversations()] if args.delete == "all" else [args.delete]:
            saved.delete(key)
    else:
        talks, lines = everything_in(saved), []
        for talk in talks:
            lines.append(
                f"{talk['id']}  {time.strftime('%Y-%m-%d %H:%M', time.localtime(talk['time']))}  {talk['title']!r}"
            )
            lines += [f"  {record['id']:>5}  {summary(record)}" for record in talk["records"]]
        print(json.dumps(talks, indent=1) if args.json else "\n".join(lines) or "There is no history yet.")
    return 0


def everything_in(saved: History) -> list[dict[str, Any]]:
    """Each conversation with its records, the oldest first."""
    records = defaultdict(list)
    for record in saved.records(most=-1)[::-1]:
        records[record["conversation"]].append(record)
    return [each | {"records": records[each["id"]]} for each in saved.conversations()[::-1]]
