// Removes a worktree, and its branch if asked, having shown what would be lost. See docs/git.md.

import { useState } from "preact/hooks";
import { ApiError } from "../../api/client";
import { paths } from "../../paths";
import { replace } from "../../router";
import type { Machine } from "../../state/machine";
import { titleOf } from "../../state/naming";
import { Button } from "../../ui/button";
import { count } from "../../ui/count";
import { useLoad } from "../../ui/load";
import { confirm, Sheet } from "../../ui/sheet";
import { sentence, toast, toastError } from "../../ui/toast";
import type { Diff } from "../changes/patch";
import { SLOW } from "../new/start";

export interface BranchInfo {
  workspace_id: string;
  repo_root: string;
  checkout_path: string;
  branch: string;
  tip?: string;
  default_branch: string;
  merged: boolean;
  unmerged_commits: number;
  deletable: boolean;
  blocked_reason: string;
}

/** Uncommitted files that are named. */
const NAMED = 5;

export function RemoveWorktree({ machine, info, onClose }: { machine: Machine; info: BranchInfo; onClose(): void }) {
  const { workspace_id, repo_root, branch, tip } = info;
  const [dropBranch, setDropBranch] = useState(info.deletable && info.merged);
  const panes = machine.snapshot.value?.panes.filter((pane) => pane.workspace_id === workspace_id) ?? [];

  /** Only an agent's pane can be asked, so this may know nothing. */
  const uncommitted = async () => {
    const pane = panes.find(({ pane_id }) => machine.agents.value.has(pane_id))?.pane_id;
    const diff = pane ? await machine.get<Diff>("/diff", { pane, files_only: 1 }).catch(() => undefined) : undefined;
    return diff?.git.root === info.checkout_path ? diff.files.map(({ path }) => path) : [];
  };
  const dirty = useLoad(uncommitted, []).data;

  const removeTree = (force: boolean) =>
    machine.post("/herdr", { method: "worktree.remove", params: { workspace_id, force } }, SLOW);
  const remove = async () => {
    // The agent may have written more meanwhile, and only what was shown is lost without a word.
    const shown = Boolean(dirty?.length) && String(await uncommitted()) === String(dirty);
    try {
      await removeTree(shown);
    } catch (error) {
      if (!(error instanceof ApiError && error.message.includes("dirty_worktree_requires_force"))) throw error;
      const body = <p>This worktree has changes that are not committed. They cannot be brought back.</p>;
      if (!(await confirm({ title: "Lose uncommitted changes?", body, action: "Lose them" }))) return;
      await removeTree(true);
    }
    replace(paths.inbox);
    if (!dropBranch) return toast("Removed the worktree.");
    await machine.post<{ sha: string }>("/branch-delete", { repo_root, branch, tip, force: !info.merged }).then(
      ({ sha }) => toast(`Removed the worktree and ${branch}, which was at ${sha.slice(0, 7)}.`),
      (error) => toastError(`The worktree is gone, but its branch was kept. ${sentence(error)}`),
    );
  };
  const commits = `${count(info.unmerged_commits, "commit")} not in ${info.default_branch}`;
  return (
    <Sheet title="Remove this worktree?" onClose={onClose}>
      <ul class="losses muted">
        <li>
          <code>{info.checkout_path}</code> is deleted, with its ignored files.
        </li>
        <li>
          This closes {count(panes.length, "pane")}: {panes.map(titleOf).join(", ")}.
        </li>
      </ul>
      {dirty && dirty.length > 0 && (
        <p class="notice failed">
          You lose the uncommitted changes in {count(dirty.length, "file")}: {dirty.slice(0, NAMED).join(", ")}
          {dirty.length > NAMED && " and more"}.
        </p>
      )}
      {branch && (
        <div class="list">
          <label class="item">
            <span class="grow two-lines">
              <span>Delete the branch {branch}</span>
              <span class="small muted">
                {!info.deletable
                  ? sentence(info.blocked_reason)
                  : info.merged
                    ? "All of it is merged."
                    : `It has ${commits}.`}
              </span>
            </span>
            <input
              type="checkbox"
              class="switch"
              disabled={!info.deletable}
              checked={dropBranch}
              onChange={() => setDropBranch(!dropBranch)}
            />
          </label>
        </div>
      )}
      {dropBranch && !info.merged && <p class="notice failed">You lose {commits}.</p>}
      <div class="actions">
        <Button onClick={onClose}>Cancel</Button>
        <Button kind="danger" disabled={!dirty || !machine.canWrite.value} onClick={remove}>
          Remove
        </Button>
      </div>
    </Sheet>
  );
}
