// The lines of a patch, coloured, with more context on request.

import { ChevronsDown, ChevronsUp, UnfoldVertical } from "lucide";
import { Fragment } from "preact";
import { useMemo, useState } from "preact/hooks";
import { revealed } from "../../revealed";
import { Button } from "../../ui/button";
import { useLoad } from "../../ui/load";
import { toast } from "../../ui/toast";
import type { PaneProps } from "../agent";
import type { ChangedFile, Hunk, Line } from "./patch";

/** Lines of context that one tap adds. */
const CONTEXT = 20;
/** Lines drawn at first, and at each request for more. A phone is slow with many thousands. */
const PAGE = 600;
const SIGNS = { added: "+", removed: "−", same: "" };

interface Props extends PaneProps {
  file: ChangedFile;
  hunks: Hunk[];
  onComment?: (line: Line) => void;
}

export function Lines({ machine, pane, file, hunks: patch, onComment }: Props) {
  const [hunks, setHunks] = useState(patch);
  const whole = file.status === "added" || file.status === "untracked" || file.status === "deleted";
  // Git gives three lines of context, so fewer after the last change mean the end of the file.
  const closed = patch
    .at(-1)
    ?.lines.slice(-3)
    .some(({ kind }) => kind !== "same");
  const [ended, setEnded] = useState(Boolean(whole || file.truncated || closed));
  const [limit, setLimit] = useState(PAGE);

  /** Adds lines `start` to `end` to the top or the bottom of a hunk. */
  const expand = async (at: number, start: number, end: number) => {
    const query = { pane, path: file.path, start, count: end - start };
    const read = await machine.get<{ lines: string[]; eof: boolean }>("/diff/expand", query);
    const lines = read.lines.map((text, index): Line => ({ kind: "same", number: start + index, text }));
    if (read.eof) setEnded(true);
    if (lines.length === 0) toast("That is the end of the file.");
    const grown = (hunk: Hunk): Hunk => {
      if (hunk.end === start) return { ...hunk, end: start + lines.length, lines: [...hunk.lines, ...lines] };
      return hunk.start === end ? { ...hunk, start, lines: [...lines, ...hunk.lines] } : hunk;
    };
    setHunks((held) => held.map((hunk, index) => (index === at ? grown(hunk) : hunk)));
    setLimit((held) => held + lines.length);
  };

  const last = hunks.at(-1);
  let room = limit;
  const shown = hunks.map((hunk, at) => {
    if (room <= 0) return null;
    const lines = hunk.lines.length > room ? hunk.lines.slice(0, room) : hunk.lines;
    room -= hunk.lines.length;
    const from = hunks[at - 1]?.end ?? 1;
    const hidden = whole ? 0 : hunk.start - from;
    return (
      <Fragment key={patch[at]?.start}>
        {hidden > 0 && (
          <div class="patch-gap">
            {hidden > CONTEXT && at > 0 && (
              <Button
                kind="quiet"
                icon={ChevronsDown}
                label="More below"
                onClick={() => expand(at - 1, from, from + CONTEXT)}
              />
            )}
            <Button
              kind="quiet"
              icon={hidden > CONTEXT ? ChevronsUp : UnfoldVertical}
              onClick={() => expand(at, Math.max(from, hunk.start - CONTEXT), hunk.start)}
            >
              {hidden} unchanged {hidden === 1 ? "line" : "lines"}
            </Button>
          </div>
        )}
        <Block lines={lines} language={file.path.split(/[./]/).pop() ?? ""} onComment={onComment} />
      </Fragment>
    );
  });
  return (
    <div class="patch" style={{ "--digits": String(last?.end ?? 0).length + 1 }}>
      {shown}
      {(room < 0 || shown.includes(null) || !ended) && last && (
        <div class="patch-gap">
          {room < 0 || shown.includes(null) ? (
            <Button kind="quiet" icon={ChevronsDown} onClick={() => setLimit(limit + PAGE)}>
              More of this patch
            </Button>
          ) : (
            <Button
              kind="quiet"
              icon={ChevronsDown}
              onClick={() => expand(hunks.length - 1, last.end, last.end + CONTEXT)}
            >
              Following lines
            </Button>
          )}
        </div>
      )}
    </div>
  );
}

function Block({ lines, language, onComment }: { lines: Line[]; language: string } & Pick<Props, "onComment">) {
  const highlight = useLoad(() => import("../../ui/highlight"), []).data?.highlight;
  const coloured = useMemo(() => {
    const html = new Map<Line, string | undefined>();
    // Each side is coloured as a whole, since a comment or a string may span lines.
    for (const other of ["added", "removed"]) {
      const side = lines.filter(({ kind }) => kind !== other);
      const rows = byLine(highlight?.(side.map(({ text }) => revealed(text)).join("\n"), language.toLowerCase()));
      for (const [at, line] of side.entries()) html.set(line, rows[at]);
    }
    return html;
  }, [lines, language, highlight]);
  return lines.map((line) => {
    const html = coloured.get(line);
    const comment = () => getSelection()?.isCollapsed !== false && onComment?.(line);
    return (
      <button key={line} type="button" class={`patch-line ${line.kind}`} onClick={comment}>
        <span class="patch-number">{line.number}</span>
        <span class="patch-sign">{SIGNS[line.kind]}</span>
        {/* The highlighter escapes all of the code. */}
        {html ? <code dangerouslySetInnerHTML={{ __html: html }} /> : <code>{revealed(line.text)}</code>}
      </button>
    );
  });
}

/** Cuts the highlighter's HTML into lines, each of which opens and closes its own spans. */
function byLine(html?: string): string[] {
  const open: string[] = [];
  return (html?.split("\n") ?? []).map((row) => {
    const inherited = open.join("");
    for (const [tag] of row.matchAll(/<[^>]+>/g)) tag === "</span>" ? open.pop() : open.push(tag);
    return inherited + row + "</span>".repeat(open.length);
  });
}
