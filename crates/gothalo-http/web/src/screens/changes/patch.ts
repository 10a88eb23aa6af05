// A file's patch as lines with their numbers. See docs/git.md.

export interface ChangedFile {
  path: string;
  old_path?: string;
  status: "modified" | "added" | "deleted" | "renamed" | "untracked";
  additions: number;
  deletions: number;
  diff: string;
  conflicted?: boolean;
  truncated?: boolean;
  note?: string;
}

export interface Diff {
  git: {
    repo: boolean;
    root: string;
    branch: string;
    default_branch: string;
    ahead: number;
    changed: number;
    operation?: string;
  };
  files: ChangedFile[];
  files_omitted?: number;
  commits?: { sha: string; subject: string; ts: number }[];
  commits_truncated?: boolean;
}

export interface Line {
  kind: "added" | "removed" | "same";
  /** In the new file, or in the old one for a removed line. */
  number: number;
  text: string;
}

export interface Hunk {
  /** The first line of the new file that it covers, and the one after its last. */
  start: number;
  end: number;
  lines: Line[];
}

export function parsePatch(patch: string): Hunk[] {
  const hunks: Hunk[] = [];
  let old = 0;
  for (const row of patch.split("\n")) {
    const head = /^@@ -(\d+)(?:,\d+)? \+(\d+)(,0)?/.exec(row);
    const hunk = hunks.at(-1);
    const text = row.slice(1).replace(/\r$/, "");
    if (head) {
      // A hunk with no new lines names the line before itself.
      const start = Number(head[2]) + (head[3] ? 1 : 0);
      old = Number(head[1]);
      hunks.push({ start, end: start, lines: [] });
    } else if (row.startsWith("diff --git ")) {
      // A file that became a link has two patches, and the second one's header is no change.
      old = -1;
    } else if (hunk && old >= 0) {
      if (row[0] === "-") hunk.lines.push({ kind: "removed", number: old, text });
      if (row[0] === "+") hunk.lines.push({ kind: "added", number: hunk.end++, text });
      if (row[0] === " ") hunk.lines.push({ kind: "same", number: hunk.end++, text });
      if (row[0] === "-" || row[0] === " ") old++;
    }
  }
  return hunks;
}

/** What to say of a file whose patch has no lines. */
export function summary(file: ChangedFile): string {
  const mode = /^new mode (\d+)$/m.exec(file.diff)?.[1];
  if (/^Binary file/m.test(file.diff)) return "A binary file.";
  if (mode) return mode.endsWith("755") ? "It is now executable." : "It is no longer executable.";
  return file.status === "renamed" ? "Only its name changed." : "There are no lines to show.";
}

/** A comment on a line, as the agent is told it. */
export function asPrompt(path: string, line: Line, comment: string): string {
  const where = line.kind === "removed" ? `the removed line ${line.number}` : `line ${line.number}`;
  // A minified file is one line.
  const quoted = line.text.length > 300 ? `${line.text.slice(0, 300)}…` : line.text;
  return `About ${where} of ${path}:\n\n> ${quoted.trim()}\n\n${comment.trim()}`;
}
