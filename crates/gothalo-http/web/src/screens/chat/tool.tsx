// A tool call as one line, which unfolds to its input and its result.

import {
  ChevronRight,
  FilePen,
  FileText,
  Globe,
  type IconNode,
  MessageCircleQuestion,
  Search,
  SquareTerminal,
  Users,
  Wrench,
} from "lucide";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { ToolCall, ToolResult } from "../../api/types";
import { revealed } from "../../revealed";
import { DiffText } from "../../ui/code";
import { Icon } from "../../ui/icon";

/** A diff of no more lines than this starts unfolded. */
const SHORT_DIFF = 16;

const ICONS: [RegExp, IconNode][] = [
  [/bash|shell|exec|terminal/i, SquareTerminal],
  [/edit|write|patch/i, FilePen],
  [/web|fetch/i, Globe],
  [/grep|glob|search|find/i, Search],
  [/read|view/i, FileText],
  [/agent|^task$|delegate/i, Users],
  [/question|clarify/i, MessageCircleQuestion],
];

export function Tool({ call = {}, result, subagent }: { call?: ToolCall; result?: ToolResult; subagent?: string }) {
  const { name = "", command, file, subtitle, input_summary } = call;
  const diff = result?.diff || call.diff;
  const failed = result && !result.ok;
  // Beside a diff, the output only says that the file was changed.
  const output = diff && !failed ? "" : result?.output_summary;
  const about = command || file || subtitle || input_summary;
  const input = !command && !diff && input_summary;
  return (
    <>
      <Fold
        icon={ICONS.find(([pattern]) => pattern.test(name))?.[1] ?? Wrench}
        title={name === "AskUserQuestion" ? "Asked" : call.title || name || "Result"}
        about={about && revealed(about)}
        mark={failed && <span class="failure">Failed</span>}
        open={Boolean(diff && result?.ok && diff.split("\n").length <= SHORT_DIFF)}
      >
        {subtitle && <p class="small muted">{subtitle}</p>}
        {command && <pre class="code">{revealed(command)}</pre>}
        {input && !subtitle && input !== file && <pre class="code">{revealed(input)}</pre>}
        {diff && <DiffText text={diff} />}
        {output && <pre class="code output">{output}</pre>}
        {(result?.truncated || call.diff_truncated) && <p class="small muted">The rest is left out.</p>}
        {!result && <p class="small muted">No result yet.</p>}
      </Fold>
      {subagent && (
        <a class="chip to-subagent" href={subagent}>
          Read the subagent’s chat <Icon of={ChevronRight} size={14} />
        </a>
      )}
    </>
  );
}

interface FoldProps {
  icon: IconNode;
  title: string;
  about?: string;
  mark?: ComponentChildren;
  /** How it is until the person says otherwise. */
  open?: boolean;
  children: ComponentChildren;
}

/** Its children are drawn only while it is open. */
export function Fold(props: FoldProps) {
  const [chosen, setChosen] = useState<boolean>();
  const open = chosen ?? props.open ?? false;
  const toggle = (event: Event) => {
    event.preventDefault();
    setChosen(!open);
  };
  return (
    <details class="fold" open={open}>
      {/* biome-ignore lint/a11y/noStaticElementInteractions: a summary is a button. */}
      <summary onClick={toggle}>
        <Icon of={props.icon} size={16} />
        <b class="clip">{props.title}</b>
        <span class="grow clip">{props.about}</span>
        {props.mark}
        <Icon of={ChevronRight} size={14} />
      </summary>
      {open && <div class="fold-body">{props.children}</div>}
    </details>
  );
}
