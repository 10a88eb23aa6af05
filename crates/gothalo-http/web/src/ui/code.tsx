// Commands and changes, shown as the text that they are.

import { revealed } from "../revealed";

/** A unified diff, or the numbered one of an agent's dialog. */
export function DiffText({ text }: { text: string }) {
  const lines = revealed(text).split("\n");
  return (
    <pre class="code diff">
      {lines.map((line, at) => {
        if (line.startsWith("@@") && at === 0 && /^[@\d\s,+-]+$/.test(line)) return null;
        const sign = /^(?: *\d+ )?([-+@])/.exec(line)?.[1] ?? "";
        return (
          <span key={at} class={{ "+": "added", "-": "removed", "@": "muted" }[sign]}>
            {line || " "}
          </span>
        );
      })}
    </pre>
  );
}

/** What a prompt decides on. */
export function Subject({ kind, text }: { kind?: string; text: string }) {
  if (kind === "edit" || kind === "write") return <DiffText text={text} />;
  return <pre class={kind === "plan" || kind === "review" ? "code prose" : "code"}>{revealed(text)}</pre>;
}
