// What an agent has changed: in its working tree, or on its whole branch.

import "./changes.css";
import { CircleCheck, FolderX, GitCommitHorizontal, RefreshCw } from "lucide";
import { useState } from "preact/hooks";
import { Button } from "../../ui/button";
import { count } from "../../ui/count";
import { Icon } from "../../ui/icon";
import { Failed, useLoad } from "../../ui/load";
import { useReloadOn } from "../../ui/reload";
import { Empty, Loading } from "../../ui/screen";
import { clock } from "../../ui/time";
import { sentence } from "../../ui/toast";
import type { PaneProps } from "../agent";
import { Comment } from "./comment";
import { Counts, FileChange } from "./file";
import type { Diff, Line } from "./patch";

/** Files start open until their changed lines pass this. */
const OPEN_LINES = 400;
/** Files listed at first, and at each request for more. */
const PAGE = 100;

export function Changes(props: PaneProps) {
  if (props.machine.agents.value.has(props.pane)) return <AgentChanges {...props} />;
  return (
    <Empty icon={FolderX} title="No agent here">
      <p>Changes are shown for the repository that an agent works in.</p>
    </Empty>
  );
}

function AgentChanges({ machine, pane }: PaneProps) {
  const [base, setBase] = useState<"branch">();
  const { data, error, reload } = useLoad(() => machine.get<Diff>("/diff", { pane, base }), [base]);
  useReloadOn([machine.agents.value.get(pane)?.state_change_seq, machine.live.value], reload);
  return (
    <>
      <div class="changes-bar">
        <div class="segments grow">
          <button type="button" aria-pressed={!base} onClick={() => setBase(undefined)}>
            Working tree
          </button>
          <button type="button" aria-pressed={Boolean(base)} onClick={() => setBase("branch")}>
            Whole branch
          </button>
        </div>
        <Button kind="quiet" icon={RefreshCw} label="Refresh" onClick={reload} />
      </div>
      {!data ? (
        error ? (
          <Failed error={error} retry={reload} />
        ) : (
          <Loading />
        )
      ) : !data.git.repo ? (
        <Empty icon={FolderX} title="Not a git repository" />
      ) : data.files.length === 0 && !data.commits?.length ? (
        <Empty
          icon={CircleCheck}
          title={base ? `Nothing new since ${data.git.default_branch}` : "No uncommitted changes"}
        >
          {!base && data.git.ahead > 0 && (
            <Button onClick={() => setBase("branch")}>See the branch’s {count(data.git.ahead, "commit")}</Button>
          )}
        </Empty>
      ) : (
        <Files key={base} machine={machine} pane={pane} diff={data} base={base} error={error} />
      )}
    </>
  );
}

function Files({ machine, pane, diff, base, error }: PaneProps & { diff: Diff; base?: string; error: unknown }) {
  const [limit, setLimit] = useState(PAGE);
  const [commented, setCommented] = useState<{ path: string; line: Line }>();
  const total = (which: "additions" | "deletions") => diff.files.reduce((sum, file) => sum + file[which], 0);
  let lines = 0;
  return (
    <div class="scroll">
      <div class="changes stack">
        {Boolean(error) && <p class="notice">This may be out of date. {sentence(error)}</p>}
        {diff.git.operation && <p class="notice">A {diff.git.operation} is unfinished.</p>}
        <p class="line small muted">
          <span>{count(diff.files.length + (diff.files_omitted ?? 0), "file")}</span>
          <Counts additions={total("additions")} deletions={total("deletions")} />
          <span class="grow changes-hint">Tap a line to comment</span>
        </p>
        <Commits diff={diff} />
        {diff.files.slice(0, limit).map((file) => {
          lines += file.additions + file.deletions + 10;
          return (
            <FileChange
              key={`${file.status === "untracked"} ${file.path}`}
              {...{ machine, pane, file, base }}
              startsOpen={file === diff.files[0] || (lines <= OPEN_LINES && file.status !== "deleted")}
              onComment={(line) => setCommented({ path: file.path, line })}
            />
          );
        })}
        {diff.files.length > limit ? (
          <Button onClick={() => setLimit(limit + PAGE)}>More files</Button>
        ) : (
          Boolean(diff.files_omitted) && <p class="notice">{count(diff.files_omitted ?? 0, "more file")} not listed.</p>
        )}
      </div>
      {commented && <Comment machine={machine} pane={pane} {...commented} onClose={() => setCommented(undefined)} />}
    </div>
  );
}

function Commits({ diff: { commits = [], commits_truncated, git } }: { diff: Diff }) {
  if (commits.length === 0) return null;
  return (
    <details class="list" open={commits.length <= 3}>
      <summary class="item">
        <Icon of={GitCommitHorizontal} />
        <b class="grow clip">
          {commits_truncated && "Over "}
          {count(commits.length, "commit")} since {git.default_branch}
        </b>
      </summary>
      {commits.map(({ sha, subject, ts }) => (
        <div key={sha} class="item commit">
          <span class="grow">{subject}</span>
          <span class="small muted">{clock(ts)}</span>
        </div>
      ))}
    </details>
  );
}
