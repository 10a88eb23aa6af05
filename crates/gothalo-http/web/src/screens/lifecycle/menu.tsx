// What can be done to a pane. Whatever loses something says what, and asks first.

import "./lifecycle.css";
import { CircleStop, type IconNode, RotateCcw, RotateCw, SquareTerminal, SquareX, Trash2 } from "lucide";
import { useState } from "preact/hooks";
import { paths } from "../../paths";
import { replace } from "../../router";
import { kindName, needsYou } from "../../state/naming";
import { count } from "../../ui/count";
import { Icon } from "../../ui/icon";
import { useLoad } from "../../ui/load";
import { confirm, Sheet } from "../../ui/sheet";
import { toast, toastError } from "../../ui/toast";
import type { PaneProps } from "../agent";
import { SLOW, visit } from "../new/start";
import { type BranchInfo, RemoveWorktree } from "./worktree";

export function PaneMenu({ machine, pane, onClose }: PaneProps & { onClose: () => void }) {
  const info = machine.panes.value.get(pane);
  const agent = machine.agents.value.get(pane);
  const workspace_id = info?.workspace_id;
  const branch = useLoad(() => machine.get<BranchInfo>("/branch-info", { workspace_id }), [workspace_id]);
  const [removing, setRemoving] = useState(false);
  const [running, setRunning] = useState("");
  if (branch.data && removing) return <RemoveWorktree machine={machine} info={branch.data} onClose={onClose} />;
  // The sheet grows upwards, so a row that came late would move the others under a finger.
  if (!branch.data && !branch.error && machine.live.value) return null;

  const name = kindName(agent?.agent);
  const subagents = agent?.subagents?.running ?? 0;
  const losses = [
    agent?.agent_status === "working" && "The work that it is in the middle of is cut short.",
    agent && needsYou(agent) && "Its question goes unanswered.",
    subagents > 0 && `It takes ${count(subagents, "running subagent")} with it.`,
  ];
  const sure = (action: string, title: string, ...more: string[]) => {
    const items = [...losses, ...more, "Files stay as they are."].filter(Boolean);
    const body = (
      <ul class="losses">
        {items.map((text) => (
          <li key={text}>{text}</li>
        ))}
      </ul>
    );
    return confirm({ title, body, action });
  };

  const restart = async (resume: boolean) => {
    type Restarted = { pane_id: string; history_kept: boolean };
    const { pane_id, history_kept } = await machine.post<Restarted>("/agent/restart", { pane_id: pane, resume }, SLOW);
    toast(history_kept ? "Restarted, with its conversation." : "Restarted with a new conversation.");
    if (pane_id !== pane) await visit(machine, pane_id);
  };
  const stop = async () => {
    await machine.post("/agent/stop", { pane_id: pane }, SLOW);
    toast(`Stopped ${name}.`);
  };
  const close = async () => {
    await machine.post("/pane/close", { pane_id: pane });
    replace(paths.inbox);
  };
  const shell = async () => {
    const cwd = info?.foreground_cwd || info?.cwd || undefined;
    const made = await machine.post<{ pane_id: string }>("/pane/new", { workspace_id, cwd });
    await visit(machine, made.pane_id, "terminal");
  };

  const item = (icon: IconNode, label: string, act: () => Promise<void>, ask?: () => Promise<boolean>) => {
    const click = async () => {
      if (ask && !(await ask())) return;
      setRunning(label);
      await act().then(onClose, toastError);
      setRunning("");
    };
    return (
      <button type="button" class="item" disabled={Boolean(running) || !machine.canWrite.value} onClick={click}>
        {running === label ? <span class="spinner" /> : <Icon of={icon} />} {label}
      </button>
    );
  };
  const flags = "Flags that it was started with are dropped.";
  const { checkout_path, repo_root } = branch.data ?? {};
  return (
    <Sheet title={name} onClose={onClose}>
      <p class="mono muted two-lines">
        <span>{info?.foreground_cwd || info?.cwd}</span>
      </p>
      <div class="list">
        {item(SquareTerminal, "Open a shell here", shell)}
        {agent &&
          item(
            RotateCw,
            "Restart",
            () => restart(true),
            () =>
              sure("Restart", `Restart ${name}?`, flags, "It carries on this conversation if that has been stored."),
          )}
        {agent &&
          item(
            RotateCcw,
            "Start afresh",
            () => restart(false),
            () => sure("Start afresh", `Start ${name} afresh?`, flags, "It forgets this conversation."),
          )}
        {agent &&
          item(CircleStop, "Stop", stop, () => sure("Stop", `Stop ${name}?`, "The agent quits, and this chat closes."))}
        {item(SquareX, "Close the pane", close, () =>
          sure("Close the pane", "Close this pane?", "Whatever runs in it ends, and its scrollback is lost."),
        )}
      </div>
      {checkout_path && checkout_path !== repo_root && (
        <div class="list">
          <button
            type="button"
            class="item danger"
            disabled={Boolean(running) || !machine.canWrite.value}
            onClick={() => setRemoving(true)}
          >
            <Icon of={Trash2} /> Remove the worktree
          </button>
        </div>
      )}
    </Sheet>
  );
}
