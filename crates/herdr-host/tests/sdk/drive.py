"""Drives a server through herdr-python-sdk, which checks every reply against its own models.

Usage: drive.py SOCKET

The server must have no workspace, and the conformance suite's stand-in for Claude Code on its
PATH. Each flow prints its name when it has passed.
"""

import asyncio
import sys
from pathlib import Path

from herdr_sdk import (
    AsyncHerdrClient,
    HerdrAPIError,
    HerdrClient,
    HerdrProtocolMismatchError,
)
from herdr_sdk import models as m

PATIENCE_S = 60
PATIENCE_MS = PATIENCE_S * 1000


def expect[T](kind: type[T], value: object) -> T:
    """Narrows a reply to the type that its method promises."""
    assert isinstance(value, kind), f"expected {kind.__name__}, got {value!r}"
    return value


def open_workspace(client: HerdrClient, label: str) -> m.WorkspaceCreatedResponse:
    """Opens a workspace, and waits for its shell's prompt."""
    params = m.WorkspaceCreateParams(cwd=str(Path.cwd()), label=label, env={"ROLE": label})
    created = expect(m.WorkspaceCreatedResponse, client.workspace_create(params))
    await_line(client, created.root_pane.pane_id, r"^\$")
    return created


def await_line(client: HerdrClient, pane: str, pattern: str) -> str | None:
    """Gives the first line of a pane that matches."""
    params = m.PaneWaitForOutputParams(
        pane_id=pane,
        source=m.ReadSource.recent,
        match=m.OutputMatch2(value=pattern),
        timeout_ms=PATIENCE_MS,
    )
    return expect(m.OutputMatchedResponse, client.pane_wait_for_output(params)).matched_line


def report(pane: str, state: m.PaneAgentState) -> m.PaneReportAgentParams:
    """What a hook sends to make a pane count as an agent."""
    return m.PaneReportAgentParams(pane_id=pane, source="custom:sdk", agent="bot", state=state)


def shell(client: HerdrClient) -> None:
    """Runs a command, and reads what it printed."""
    pane = open_workspace(client, "shell").root_pane.pane_id
    command = "echo $ROLE $((6 * 7))"
    client.pane_send_input(m.PaneSendInputParams(pane_id=pane, text=command, keys=["enter"]))
    assert await_line(client, pane, r"^shell \d+$") == "shell 42"
    reply = client.pane_read(m.PaneReadParams(pane_id=pane, source=m.ReadSource.visible))
    assert expect(m.PaneReadResponse, reply).read.text.startswith(f"$ {command}\nshell 42\n")
    reply = client.pane_process_info(m.PaneProcessInfoParams(pane_id=pane))
    processes = expect(m.PaneProcessInfoResponse, reply).process_info.foreground_processes
    assert [process.cwd for process in processes or []] == [str(Path.cwd())]


def layout(client: HerdrClient) -> None:
    """Splits a tab, and builds a copy of it from its export."""
    created = open_workspace(client, "layout")
    workspace = created.workspace.workspace_id
    client.pane_split(
        m.PaneSplitParams(
            target_pane_id=created.root_pane.pane_id, direction=m.SplitDirection.right, ratio=0.25
        )
    )
    reply = client.layout_export(m.LayoutExportParams(tab_id=created.tab.tab_id))
    root = expect(m.LayoutExportResponse, reply).layout.root
    reply = client.layout_apply(m.LayoutApplyParams(workspace_id=workspace, root=root))
    copy = expect(m.LayoutApplyResponse, reply).layout.tab_id

    snapshot = expect(m.SessionSnapshotResponse, client.session_snapshot()).snapshot
    widths = {
        tab.tab_id: [pane.rect.width for pane in tab.panes]
        for tab in snapshot.layouts
        if tab.workspace_id == workspace
    }
    assert widths == {created.tab.tab_id: [30, 90], copy: [30, 90]}, widths
    client.workspace_close(m.WorkspaceCloseParams(workspace_id=workspace))
    left = expect(m.WorkspaceListResponse, client.workspace_list()).workspaces
    assert [each.label for each in left] == ["shell"]


def events(client: HerdrClient) -> None:
    """Follows both kinds of event envelope on one subscription."""
    created = open_workspace(client, "events")
    pane = created.root_pane.pane_id
    params = m.EventsSubscribeParams(
        subscriptions=[
            m.TabRenamedSubscription(),
            m.PaneAgentStatusChangedSubscription(pane_id=pane),
        ]
    )
    with client.events_subscribe(params, timeout=PATIENCE_S) as stream:
        client.tab_rename(m.TabRenameParams(tab_id=created.tab.tab_id, label="logs"))
        assert expect(m.TabRenamedEventData, next(stream).data).label == "logs"
        client.pane_report_agent(report(pane, m.PaneAgentState.blocked))
        change = expect(m.PaneAgentStatusChangedEvent, next(stream).data)
        assert (change.pane_id, change.agent_status) == (pane, m.AgentStatus.blocked)


def agent(client: HerdrClient) -> None:
    """Starts an agent, prompts it, and answers its question."""
    pane = open_workspace(client, "agent").root_pane.pane_id
    client.agent_start(m.AgentStartParams(name="coder", kind="claude", pane_id=pane))
    reply = client.agent_wait(m.AgentWaitParams(target="coder", timeout_ms=PATIENCE_MS))
    assert expect(m.AgentInfoResponse, reply).agent.interactive_ready

    wait = m.AgentPromptWaitOptions(timeout_ms=PATIENCE_MS)
    reply = client.agent_prompt(m.AgentPromptParams(target="coder", text="ask", wait=wait))
    assert expect(m.AgentPromptedResponse, reply).agent.agent_status is m.AgentStatus.blocked
    reply = client.agent_read(m.AgentReadParams(target="coder", source=m.ReadSource.visible))
    assert "Do you want to proceed?" in expect(m.PaneReadResponse, reply).read.text

    client.agent_send_keys(m.AgentSendKeysParams(target="coder", keys=["1", "enter"]))
    done = m.AgentWaitParams(target="coder", until=[m.AgentStatus.done], timeout_ms=PATIENCE_MS)
    assert expect(m.AgentInfoResponse, client.agent_wait(done)).agent.pane_id == pane
    reply = client.agent_focus(m.AgentTarget(target="coder"))
    assert expect(m.AgentInfoResponse, reply).agent.agent_status is m.AgentStatus.idle


def errors(client: HerdrClient) -> None:
    """Gets refusals as the SDK's own error, with their codes."""
    refusals: list[tuple[str, dict[str, object], str]] = [
        ("pane.get", {"pane_id": "w1:p9"}, "pane_not_found"),
        ("pane.send_keys", {"pane_id": "w1:p1", "keys": ["nonsense"]}, "invalid_key"),
        ("agent.wait", {"target": "coder", "until": ["blocked"], "timeout_ms": 10}, "timeout"),
    ]
    for method, params, code in refusals:
        try:
            client.request(method, params)
        except HerdrAPIError as error:
            assert error.code == code, error
        else:
            raise AssertionError(f"{method} succeeded")


async def concurrent_waits(socket: str) -> None:
    """Ends many waits of the asynchronous client with one report."""
    async with AsyncHerdrClient(socket_path=socket) as client:
        await client.pane_report_agent(report("w1:p1", m.PaneAgentState.working))
        params = m.AgentWaitParams(target="w1:p1", timeout_ms=PATIENCE_MS)
        waits = [asyncio.create_task(client.agent_wait(params)) for _ in range(20)]
        finished, _ = await asyncio.wait(waits, timeout=0.3)
        assert not finished, finished
        await client.pane_report_agent(report("w1:p1", m.PaneAgentState.blocked))
        for reply in await asyncio.gather(*waits):
            assert expect(m.AgentInfoResponse, reply).agent.agent_status is m.AgentStatus.blocked


def main(socket: str) -> int:
    """Runs the flows in order. Gives 2 when the SDK will not speak to this server."""
    with HerdrClient(socket_path=socket, timeout=PATIENCE_S) as client:
        try:
            client.ping()
        except HerdrProtocolMismatchError as error:
            print(f"the SDK refuses protocol {error.actual}")
            return 2
        for flow in (shell, layout, events, agent, errors):
            flow(client)
            print(flow.__name__)
    asyncio.run(concurrent_waits(socket))
    print("concurrent waits")
    return 0


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit(main(sys.argv[1]))
