"""An example or two for each command's --help."""

from typing import Any

EXAMPLES = {
    "demo": ["", "meeting --console"],
    "init": ["shop", "purchases --from procurement"],
    "doctor": [""],
    "run": ["""complaint --input '{"customer_id": "c_100", "message": "…"}'""", "complaint --input rows.csv --detach"],
    "chat": ["support --conversation c1"],
    "runs": ["--status failed"],
    "show": ["RUN --full"],
    "why": ["PR-1042"],
    "reviews": ["--json"],
    "decide": ["REVIEW approve --by ops", """REVIEW edit --by ops --value '{"amount": "50"}'"""],
    "pause": ["RUN"],
    "resume": ["RUN", """RUN --update '{"currency": "USD"}'"""],
    "cancel": ["RUN --undo"],
    "replay": ["RUN", "run.json"],
    "export": ["RUN -o run.json"],
    "diff": ["RUN OTHER_RUN"],
    "drill": ["RUN"],
    "rerun": ["--since 7d", "--graph complaint --status failed --apply"],
    "flag": ["RUN --note 'Too little was paid.'"],
    "outcome": ["RUN rating --value 4"],
    "effects": ["--since 2026-03-01", "--tool refund --statement bank.csv"],
    "examples": ["training/"],
    "experiment": ["new_policy"],
    "case": ["RUN"],
    "eval": ["", "complaint --junit report.xml"],
    "worker": ["--log json"],
    "serve": ["--port 8000"],
    "mcp": ["complaint"],
    "check": ["", "--sign-off"],
    "tools": ["refund", """get_order --call '{"order_id": "A-1"}'"""],
    "hold": ["refund"],
    "release": ["refund"],
    "prune": ["--days 90 --dry-run"],
    "facts": ["c_100"],
    "forget": ["c_100"],
    "failures": [""],
    "lessons": [""],
    "rekey": [""],
    "verify": ["", "RUN"],
    "knowledge": ["import manuals/ --by ann", "approve ENTRY --by ann", "search 'When is a refund due?'"],
    "user": ["add ann --role reviewer", "list"],
    "db": ["url", "stop"],
}


def with_examples(group: Any) -> Any:
    for name, command in group.commands.items():
        lines = (f"  nightclerk {name} {each}".rstrip() for each in EXAMPLES[name])
        command.epilog = "\n".join(["\b", "Examples:", *lines])  # The mark keeps the lines from being rewrapped.
    return group
