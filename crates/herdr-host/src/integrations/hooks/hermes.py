"""Reports which session Hermes shows."""

import json
import os
import subprocess
import sys
import threading
import time
from typing import Any

# Hermes has no hook for /resume, so its session is looked at this often, in seconds.
LOOK_INTERVAL = 0.25

last_turn: dict[str, object] = {}


def shown() -> object:
    """The classic interface's session, or else the one whose turn began last."""
    manager = getattr(sys.modules.get("hermes_cli.plugins"), "_plugin_manager", None)
    interface = getattr(manager, "_cli_ref", None)
    return getattr(interface, "session_id", None) or last_turn.get("session_id")


def watch() -> None:
    sent = None
    while True:
        time.sleep(LOOK_INTERVAL)
        if (session := shown()) == sent:
            continue
        sent = session
        try:
            report = json.dumps({"session_id": session, "source": "resume"}).encode()
            subprocess.run(REPORTER, input=report, capture_output=True, check=False)
        except Exception:
            return


def start() -> None:
    if os.environ.get("HERDR_PANE_ID"):
        threading.Thread(target=watch, daemon=True).start()


def register(context: Any) -> None:
    """Hermes calls this when the file is installed as a plugin."""

    def note(platform: object = None, session_id: object = None, **_: object) -> None:
        if platform in ("cli", "tui"):
            last_turn["session_id"] = session_id

    context.register_hook("pre_llm_call", note)
    start()
