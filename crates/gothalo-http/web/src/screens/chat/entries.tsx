// What was said, thought and done.

import { Brain, CheckCheck, FileText, Image } from "lucide";
import { useMemo } from "preact/hooks";
import type { Entry, ToolResult } from "../../api/types";
import { paths } from "../../paths";
import { Icon } from "../../ui/icon";
import { Markdown } from "../../ui/markdown";
import type { ChatProps } from "./chat";
import { Fold, Tool } from "./tool";

/** An upload's path, on a line of its own. */
const UPLOAD = /^\/.*\/\.gothalo\/(images|files)\/[\w.-]+$/;
/** Characters past which a note from the agent's program, such as a summary, is folded. */
const LONG_NOTE = 240;

export function Entries(props: ChatProps & { entries: Entry[]; delivered: (number | undefined)[] }) {
  const { machine, pane, transcript, entries, delivered } = props;
  const calls = new Set(entries.flatMap(({ tool }) => tool?.id || []));
  const results = new Map(entries.flatMap(({ result }) => (result?.for_id ? [[result.for_id, result] as const] : [])));
  const subagents = new Map(transcript.subagents.value.map((it) => [it.tool_use_id, it.agent_id]));
  return entries.map((entry) => {
    // A result shows inside its call, unless that is on a page which is not loaded.
    if (calls.has(entry.result?.for_id ?? "")) return null;
    const id = entry.tool?.id;
    const subagent = id && subagents.get(id);
    return (
      <Held
        key={entry.seq}
        entry={entry}
        result={id ? results.get(id) : entry.result}
        subagent={subagent && paths.agent(machine.id, pane, "chat", subagent)}
        delivered={delivered.includes(entry.seq)}
      />
    );
  });
}

interface Props {
  entry: Entry;
  result?: ToolResult;
  /** The address of the subagent that this call started. */
  subagent?: string;
  delivered: boolean;
}

/** An entry is never revised, so a new one does not draw the others again. */
function Held(props: Props) {
  return useMemo(() => <One {...props} />, [props.entry, props.result, props.subagent, props.delivered]);
}

function One({ entry, result, subagent, delivered }: Props) {
  const { role, kind, text = "" } = entry;
  if (kind === "tool_call" || kind === "tool_result") return <Tool call={entry.tool} {...{ result, subagent }} />;
  if (!text.trim()) return null;
  if (kind === "thinking") {
    return (
      <Fold icon={Brain} title="Thinking">
        <Markdown text={text} />
      </Fold>
    );
  }
  // Claude Code writes this in the person's name.
  if (/^\[Request interrupted by user[^\]]*\]$/.test(text)) return <p class="aside">Interrupted</p>;
  if (role === "user" && entry.parsed) {
    return (
      <div class="said">
        <Bubble text={text} />
        {delivered && (
          <p class="receipt">
            <Icon of={CheckCheck} size={14} /> Delivered
          </p>
        )}
      </div>
    );
  }
  if (role === "assistant" && entry.parsed) return <Markdown text={text} />;
  if (text.length <= LONG_NOTE) return <p class="aside">{text}</p>;
  return (
    <Fold icon={FileText} title="Note" about={text.slice(0, LONG_NOTE)}>
      <Markdown text={text} />
    </Fold>
  );
}

/** The person's own words, exactly as typed. */
export function Bubble({ text }: { text: string }) {
  const lines = text.split("\n");
  const uploads = lines.filter((line) => UPLOAD.test(line) || line === "[image]");
  return (
    <p class="bubble">
      {lines
        .filter((line) => !uploads.includes(line))
        .join("\n")
        .trim()}
      {uploads.map((path) => (
        <span key={path} class="line small" title={path}>
          <Icon of={UPLOAD.exec(path)?.[1] === "files" ? FileText : Image} size={16} />
          <span class="clip">{path === "[image]" ? "Picture" : path.split("/").pop()}</span>
        </span>
      ))}
    </p>
  );
}
