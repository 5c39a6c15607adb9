"""Puts a tool's result into words. Every outcome that a person reads comes from here."""

import time
from collections import Counter
from collections.abc import Sequence

from assistant.toolbox import Call
from tools.events import Result
from tools.vocabulary import ACTIONS, STATE_AFTER, VESSELS

NOT_MOVED = " I have not moved."


def account(calls: Sequence[Call]) -> str:
    """Of a whole request."""
    reports = [report(call.tool, call.result) for call in calls]
    said = " ".join(reports if any(call.moves for call in calls) else dict.fromkeys(reports))
    moved = any(call.moves and not call.result.get("refused") for call in calls)
    return said.replace(NOT_MOVED, "") if moved else said


def summary(record: Result) -> str:
    """A line for a list of records."""
    outcome = record["outcome"]
    words = ["" if record["tool"] == "act" else record["tool"], outcome.get("action", ""), outcome.get("object", "")]
    tried = f", {_count(outcome['attempts'], 'attempt')}" if "attempts" in outcome else ""
    return f"{' '.join(filter(None, words)).replace('_', ' ')}: {'done' if outcome['success'] else 'not done'}{tried}"


def report(tool: str, result: Result) -> str:
    if result.get("planned"):
        return "Planned."
    if result.get("refused"):
        return result["reason"] + ("" if result.get("moved") else NOT_MOVED)
    unsaved = f" I could not remember this. {result['not_remembered']}" if "not_remembered" in result else ""
    return _REPORTS[tool](result) + unsaved


def _looked(result: Result) -> str:
    if "objects" in result:
        seen = [_count(number, name, one="a") for name, number in Counter[str](result["objects"]).items()]
        listed = " and ".join(filter(None, [", ".join(seen[:-1]), *seen[-1:]]))
        held = f" I am holding {'the ' + result['holding'] if 'holding' in result else 'nothing'}."
        return (f"I can see {listed}." if seen else "I can't see anything that I know.") + held
    if not result["found"]:
        return result["reason"] + ("?" if "needs_choice" in result else ".")
    if "unsure" in result:
        return f"I have never met a {result['object']}, but it may be the one in the picture."
    x, y, _ = result["position"]
    place = f"The {result['object']} is {x:.2f} m ahead and {abs(y):.2f} m to the {'left' if y > 0 else 'right'}."
    if result.get("state") == "unknown":
        return f"{place} I can't tell its state by looking."
    return f"{place} It is {result['state']}{_judged(result)}." if "state" in result else place


def _acted(result: Result) -> str:
    before = f"I put the {result['put_down']} down first. " if "put_down" in result else ""
    before += "I unfolded the arm first, to make room. " if result.get("unfolded") else ""
    held = "holding" in result and not (result["success"] and result["action"] == "pick_up")
    return (
        before
        + _outcome(result)
        + _spill(result)
        + _vessel(result)
        + (f" I am holding the {result['holding']}." if held else "")
    )


def _outcome(result: Result) -> str:
    attempts = result["attempts"]
    if "needs_confirmation" in result:
        return f"{result['reason']}. Is it the one in the picture? Say yes, or show it to me by a click."
    if "needs_choice" in result:
        return f"{result['reason']}?"
    if result.get("needs_verdict"):
        return (
            f"{result['reason'][0].upper()}{result['reason'][1:]}. {result.get('question', 'Did it?')} Say yes or no."
        )
    if not result["success"]:
        what = f" the {result['object']}" if "object" in result else ""
        verb = _verb(result) if result["action"] in ACTIONS else f'do "{_verb(result)}"{" to" if what else ""}'
        tried = f" after {_count(attempts, 'attempt')}" if attempts else ""
        measured = f" Progress is {result['progress']:.0%}{_judged(result)}." if attempts and "judge" in result else ""
        return f"I did not {verb}{what}{tried}: {result['reason']}.{measured}"
    if result["action"] not in ACTIONS:
        return f'I did "{_verb(result)}" to its end{_judged(result)}.'
    if attempts == 0:
        return f"{_state(result, 'already ')}{_judged(result)}, so it took 0 attempts."
    return f"{_state(result, '')}{_judged(result)}. It took {_count(attempts, 'attempt')}."


def _state(result: Result, already: str) -> str:
    name, target = result["object"], result.get("target", "table")
    if result["action"] == "pour":
        if "balls" not in result:
            return f"What was in the {name} is in the {target}"
        what = f"The {result['balls']} balls" if result["balls"] > 1 else "The ball" if result["balls"] else "The balls"
        return f"{what} from the {name} {'is' if result['balls'] == 1 else 'are'} {already}in the {target}"
    where = "in or on" if target in (*VESSELS, "drawer", "cabinet") else "on"
    state = STATE_AFTER | {"pick_up": "in my hand, and hangs clear", "place": f"{where} the {target}"}
    return f"The {name} is {already}{state[result['action']]}"


def _vessel(result: Result) -> str:
    name, where = result.get("object"), result.get("vessel")
    said = {"back": f" I put the {name} back.", "elsewhere": f" I put the {name} down, in another place.", None: ""}
    return said.get(where, f" The {name} is {where}.")


def _spill(result: Result) -> str:
    left = f" Still inside: {_count(result['left'], 'ball')}." if result.get("left") and result["attempts"] else ""
    return (f" I spilled {_count(result['spilled'], 'ball')}." if result.get("spilled") else "") + left


def _inferred(result: Result) -> str:
    failed = f"{result['reader_failed']} I compared the pictures myself. " if "reader_failed" in result else ""
    if not result["success"]:
        return f"{failed}{result['reason']}. What would you like me to do?"
    steps = [
        f"{_verb(call)} the {call['object']}" + (f" (target: the {call['target']})" if "target" in call else "")
        for call in result["calls"]
    ]
    unclear = (
        f" In the picture, {'; '.join(result['unclear'])}. What should I do about that?" if result["unclear"] else ""
    )
    failed += f"The arm hides the {', the '.join(result['hidden'])} in the picture. " if result["hidden"] else ""
    if steps:
        return f"{failed}The picture asks me to {', then '.join(steps)}.{unclear}"
    return (
        (failed + unclear).strip()
        if unclear
        else f"{failed}It is already so, as far as I can see: I find no difference from the picture."
    )


def _rested(result: Result) -> str:
    down = ""
    if "put_down" in result:
        how = "It stands on the table" if result["stands"] else "It does not stand on the table"
        down = f"I put the {result['put_down']} down. {how}{_judged(result)}.{_spill(result)} "
    return down + ("The arm is at home." if result["success"] else f"I did not get home: {result['reason']}.")


def _guided(result: Result) -> str:
    if not result["success"]:
        return f"I did not get there: {result['reason']}."
    return (
        f"I am holding the {result['holding']}. Guide me, then save." if result["holding"] else "Guide me, then save."
    )


def _taught(result: Result) -> str:
    name = _verb(result)
    if "worked" in result:
        return (
            f'Good: "{name}" worked, by your word.'
            if result["worked"]
            else f'"{name}" did not work, by your word. Ask again, and I will choose with that in mind.'
        )
    if not result["success"]:
        return f'I did not learn "{name}": {result["reason"]}.'
    kind = f"a motion of that part of a {result['object']}" if result["object"] else "a gesture"
    stated = (
        [f"positions in {result['units']}", *(result[key] for key in ("orientation", "time", "take") if key in result)]
        if "units" in result
        else []
    )
    read = f" I read {result['samples']:,} samples: {'; '.join(stated)}." if stated else ""
    replaced = " It replaces the earlier one, which is kept under actions/replaced." if result["replaced"] else ""
    fit = f"The replay is {result['error_mm']:g} mm and {result['error_deg']:g} degrees off (root mean square)."
    return f'I have learned "{name}", {kind}, of {result["seconds"]:g} s.{read} {fit}{replaced}'


def _practised(result: Result) -> str:
    if "successes" not in result:
        return f"I did not practise: {result['reason']}."
    tally = f"Of {_count(result['attempts'], 'practice attempt')}, {result['successes']} succeeded{_judged(result)}."
    works = "A stroke at the learned point works" if "mean_pixel" in result else "The last one worked"
    ending = works if result["success"] else f"It did not work out: {result['reason']}"
    return f"{tally} {ending}. The {result['object']} is back as it was."


def _recalled(result: Result) -> str:
    if "recent" in result:
        if not result["recent"]:
            return f"I have no record of an action{' on a ' + result['object'] if result['object'] else ''}."
        last = result["recent"][0]
        when = time.strftime("%H:%M on %d %B", time.localtime(last["time"]))
        return f"My last such action, at {when}, ended so: {report(last['tool'], last['outcome'])}"
    lines = [
        f"{_count(entry['attempts'], 'attempt')} to {_verb(entry)} a {entry['object']} ({_helped(entry)})"
        for entry in result["known"]
    ]
    taught = f" You have taught me: {', '.join(result['taught']).replace('_', ' ')}." if result["taught"] else ""
    return (f"I remember {'; '.join(lines)}." if lines else "I remember nothing about that yet.") + taught


def _helped(entry: Result) -> str:
    simulated = {0: "", entry["attempts"]: "; simulated"}.get(entry["simulated"], f"; {entry['simulated']} simulated")
    return f"{entry['worked']} helped{simulated}"


def _forgot(result: Result) -> str:
    about = f" on a {result['object']}" if result["object"] else ""
    if result.get("needs_confirmation"):
        return f'Shall I forget {_count(result["known"], "attempt")}{about} for good? Say "yes" if so.'
    return (
        f"I have forgotten {_count(result['forgotten'], 'attempt')}{about}."
        if result["forgotten"]
        else "There is nothing to forget."
    )


def _verb(result: Result) -> str:
    return str(result["action"]).replace("_", " ")


def _judged(result: Result) -> str:
    judge = result["judge"]
    return ", by your word" if judge == "person" else f", {'by' if 'record' in judge else 'as measured by'} the {judge}"


def _count(number: int, noun: str, one: str = "1") -> str:
    return f"{one} {noun}" if number == 1 else f"{number} {noun}s"


_REPORTS = {
    "look": _looked,
    "act": _acted,
    "name_object": lambda result: f"I will know this as the {result['object']}.",
    "infer_goal": _inferred,
    "practise": _practised,
    "rest": _rested,
    "guide": _guided,
    "teach": _taught,
    "recall": _recalled,
    "forget": _forgot,
}
