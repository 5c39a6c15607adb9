"""Puts a tool's result into words. Every outcome that a person reads comes from here."""

from collections import Counter

from tools.cell.job import Result
from tools.vocabulary import STATE_AFTER


def report(tool: str, result: Result) -> str:
    if result.get("planned"):
        return "Planned."
    if result.get("refused"):
        return f"{result['reason']} I have not moved."
    return {"look": _looked, "act": _acted, "practise": _practised, "recall": _recalled, "forget": _forgot}[tool](
        result
    )


def _looked(result: Result) -> str:
    if "objects" in result:
        seen = [_count(number, name, one="a") for name, number in Counter[str](result["objects"]).items()]
        listed = " and ".join(filter(None, [", ".join(seen[:-1]), *seen[-1:]]))
        return f"I can see {listed}." if seen else "I can't see anything that I know."
    if not result["found"]:
        return f"{result['reason']}."
    x, y, _ = result["position"]
    place = f"The {result['object']} is {x:.2f} m ahead and {abs(y):.2f} m to the {'left' if y > 0 else 'right'}."
    return f"{place} It is {result['state']}{_judged(result)}." if "state" in result else place


def _acted(result: Result) -> str:
    unsaved = f" I could not remember this. {result['not_remembered']}" if "not_remembered" in result else ""
    return _outcome(result) + unsaved


def _outcome(result: Result) -> str:
    name, state, attempts = result["object"], STATE_AFTER[result["action"]], result["attempts"]
    if not result["success"]:
        tried = f" after {_count(attempts, 'attempt')}" if attempts else ""
        measured = f" Progress is {result['progress']:.0%}{_judged(result)}." if attempts else ""
        return f"I did not {_verb(result)} the {name}{tried}: {result['reason']}.{measured}"
    if attempts == 0:
        return f"The {name} is already {state}{_judged(result)}, so it took 0 attempts."
    return f"The {name} is {state}{_judged(result)}. It took {_count(attempts, 'attempt')}."


def _practised(result: Result) -> str:
    if "successes" not in result:
        return f"I did not practise: {result['reason']}."
    tally = f"Of {_count(result['attempts'], 'practice attempt')}, {result['successes']} succeeded{_judged(result)}."
    ending = "A stroke at the learned point works" if result["success"] else f"It did not work out: {result['reason']}"
    return f"{tally} {ending}. The {result['object']} is back as it was."


def _recalled(result: Result) -> str:
    lines = [
        f"{_count(entry['attempts'], 'attempt')} to {_verb(entry)} a {entry['object']} ({entry['worked']} helped)"
        for entry in result["known"]
    ]
    return f"I remember {'; '.join(lines)}." if lines else "I remember nothing about that yet."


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
    return f", as measured by the {result['judge']}"


def _count(number: int, noun: str, one: str = "1") -> str:
    return f"{one} {noun}" if number == 1 else f"{number} {noun}s"
