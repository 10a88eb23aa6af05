// One changed file, which opens to its patch.

import { ChevronRight } from "lucide";
import { useMemo, useState } from "preact/hooks";
import { revealed } from "../../revealed";
import { Button } from "../../ui/button";
import { Icon } from "../../ui/icon";
import type { PaneProps } from "../agent";
import { Lines } from "./lines";
import { type ChangedFile, type Diff, type Line, parsePatch, summary } from "./patch";

interface Props extends PaneProps {
  file: ChangedFile;
  base?: string;
  startsOpen: boolean;
  onComment?: (line: Line) => void;
}

const STATUS = { modified: "", added: "New", untracked: "New", deleted: "Deleted", renamed: "Renamed" };

export function FileChange(props: Props) {
  const { file } = props;
  const [open, setOpen] = useState(props.startsOpen);
  const cut = file.path.lastIndexOf("/") + 1;
  const about = [
    file.conflicted ? "Conflict" : STATUS[file.status],
    revealed(file.old_path ? `from ${file.old_path}` : file.path.slice(0, cut)),
  ];
  return (
    <section class="change" aria-label={file.path}>
      <button type="button" class="item" aria-expanded={open} onClick={() => setOpen(!open)}>
        <Icon of={ChevronRight} size={16} />
        <span class="grow">
          <b class="clip">{revealed(file.path.slice(cut))}</b>
          <span class="clip small muted">{about.filter(Boolean).join(" · ")}</span>
        </span>
        <Counts {...file} />
      </button>
      {open && <Body key={file.diff} {...props} />}
    </section>
  );
}

export function Counts({ additions, deletions }: { additions: number; deletions: number }) {
  return (
    <span class="counts">
      {additions > 0 && <span class="plus">+{additions}</span>}{" "}
      {deletions > 0 && <span class="minus">−{deletions}</span>}
    </span>
  );
}

function Body({ machine, pane, base, onComment, file: listed }: Props) {
  // The list leaves out or cuts a large patch, which may fit when it is asked for alone.
  const [alone, setAlone] = useState<ChangedFile>();
  const file = alone ?? listed;
  const hunks = useMemo(() => parsePatch(file.diff), [file]);
  const load = async () => {
    const { files } = await machine.get<Diff>("/diff", { pane, base, path: file.path });
    setAlone(files.find(({ path }) => path === file.path) ?? file);
  };
  const partial = file.truncated || (!file.diff && file.additions + file.deletions > 0);
  return (
    <>
      {hunks.length > 0 && <Lines key={file.diff} {...{ machine, pane, file, hunks, onComment }} />}
      {(file.note || partial || hunks.length === 0) && (
        <div class="change-note small muted">
          <span class="grow">{file.note ?? (partial ? "This patch is too large to show whole." : summary(file))}</span>
          {partial && !alone && <Button onClick={load}>Load more</Button>}
        </div>
      )}
    </>
  );
}
