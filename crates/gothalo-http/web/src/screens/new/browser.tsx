// Walks a machine's directories to choose one.

import { ChevronRight, CornerLeftUp, Folder, FolderGit2 } from "lucide";
import { useState } from "preact/hooks";
import type { Machine } from "../../state/machine";
import { baseName } from "../../state/naming";
import { Button } from "../../ui/button";
import { Icon } from "../../ui/icon";
import { Failed, useLoad } from "../../ui/load";
import { Loading } from "../../ui/screen";
import { Sheet } from "../../ui/sheet";
import type { Place } from "./start";

export interface Listing extends Place {
  parent: string;
  roots: { path: string; label: string }[];
  entries: (Place & { name: string })[];
  truncated: boolean;
}

/** With more folders than this, there is a field to filter them. */
const FEW = 8;

export function Browser(props: { machine: Machine; start?: string; onChoose(path: string): void; onClose(): void }) {
  const [path, setPath] = useState(props.start);
  const [filter, setFilter] = useState("");
  const wanted = filter.trim().toLowerCase();
  const hidden = wanted.startsWith(".") ? 1 : undefined;
  const { data, error } = useLoad(() => props.machine.get<Listing>("/browse", { path, hidden }), [path, hidden]);
  const enter = (next?: string) => {
    setFilter("");
    setPath(next);
  };
  const entries = data?.entries.filter(({ name }) => name.toLowerCase().includes(wanted));
  return (
    <Sheet title="Choose a folder" onClose={props.onClose}>
      {data && data.roots.length > 1 && (
        <div class="chips">
          {data.roots.map((root) => (
            <button
              key={root.path}
              type="button"
              class="chip"
              aria-pressed={root.path === data.path}
              onClick={() => enter(root.path)}
            >
              {root.label}
            </button>
          ))}
        </div>
      )}
      <p class="mono muted browser-path">{data?.path ?? path ?? "…"}</p>
      {(filter || (data?.entries.length ?? 0) > FEW) && (
        <input
          class="input"
          type="search"
          aria-label="Filter"
          placeholder="Filter"
          autocapitalize="off"
          value={filter}
          onInput={(event) => setFilter(event.currentTarget.value)}
        />
      )}
      <div class="list browser">
        {!data && (error ? <Failed error={error} retry={() => enter(path ? undefined : "")} /> : <Loading />)}
        {data?.parent && (
          <button type="button" class="item muted" onClick={() => enter(data.parent)}>
            <Icon of={CornerLeftUp} />
            <span class="grow clip">Up to {baseName(data.parent)}</span>
          </button>
        )}
        {entries?.map((entry) => (
          <button key={entry.name} type="button" class="item" onClick={() => enter(entry.path)}>
            <Icon of={entry.is_repo ? FolderGit2 : Folder} />
            <span class="grow clip">{entry.name}</span>
            {entry.open_workspace_id && <span class="small muted">Open</span>}
            <Icon of={ChevronRight} size={16} />
          </button>
        ))}
        {entries?.length === 0 && <p class="item muted">No folders {wanted ? "match" : "inside"}.</p>}
        {data?.truncated && <p class="item muted">Only the first {data.entries.length} are listed.</p>}
      </div>
      <Button kind="primary" disabled={!data} onClick={() => data && props.onChoose(data.path)}>
        <span class="clip">Use {data ? baseName(data.path) : "this folder"}</span>
      </Button>
    </Sheet>
  );
}
