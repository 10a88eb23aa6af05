// Starts an agent: where, which, and on what.

import "./new.css";
import { ChevronRight, Folder, FolderGit2, GitBranch, Play } from "lucide";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { paths } from "../../paths";
import { route } from "../../router";
import type { Machine } from "../../state/machine";
import { machineById, machines } from "../../state/machines";
import { baseName, kindName } from "../../state/naming";
import { stored } from "../../state/stored";
import { Button } from "../../ui/button";
import { Icon } from "../../ui/icon";
import { LinkNotice } from "../../ui/link";
import { useLoad } from "../../ui/load";
import { useReloadOn } from "../../ui/reload";
import { Screen } from "../../ui/screen";
import { sentence } from "../../ui/toast";
import { Browser, type Listing } from "./browser";
import { branchFor, openShell, startAgent, visit } from "./start";

/** The last choices, and a prompt that has not been sent. */
const form = stored<{ machine?: string; path?: string; kind?: string; prompt: string }>("new-work", { prompt: "" });
const change = (fields: Partial<typeof form.value>) => {
  form.value = { ...form.value, ...fields };
};

/** Stands for no agent among the kinds. */
const SHELL = "";
/** Folders that are open already, offered as chips. */
const RECENT = 8;

export function NewWork() {
  const query = route.value.query;
  const machine = machineById(query.get("machine") ?? form.value.machine ?? "") ?? machines.value[0];
  return machine ? <Form key={machine.id} machine={machine} given={query.get("pane") ?? undefined} /> : null;
}

/** `given` is an idle shell to start in, in place of a folder. */
function Form({ machine, given }: { machine: Machine; given?: string }) {
  const { prompt } = form.value;
  const path = form.value.machine === machine.id ? form.value.path : undefined;
  const [worktree, setWorktree] = useState(false);
  const [typedBranch, setTypedBranch] = useState<string>();
  const [step, setStep] = useState("");
  /** A failed start leaves its pane, and trying again must not make another worktree. */
  const [failed, setFailed] = useState<{ why: string; pane?: string }>();
  const reuse = machine.panes.value.get(failed?.pane ?? given ?? "");

  const place = useLoad(async () => (path ? machine.get<Listing>("/browse", { path }) : undefined), [path]);
  const available = useLoad(() => machine.get<{ agents: { kind: string }[] }>("/agents/available"), []);
  useReloadOn([machine.live.value], () => [place.reload(), available.reload()]);
  const kinds = available.data ? [...available.data.agents.map(({ kind }) => kind), ...(reuse ? [] : [SHELL])] : [];
  const kind = kinds.find((it) => it === form.value.kind) ?? kinds[0];
  const branch = worktree && place.data?.is_repo ? (typedBranch ?? branchFor(prompt)).trim() : undefined;

  const start = async () => {
    let pane = reuse?.pane_id;
    try {
      setStep(branch ? "Making the worktree…" : "Opening a shell…");
      pane ??= place.data && (await openShell(machine, place.data, branch));
      if (!pane) return;
      setStep(`Starting ${kindName(kind)}…`);
      if (kind) await startAgent(machine, pane, kind, prompt.trim());
      if (kind) change({ prompt: "" });
      if (route.value.screen === "new") await visit(machine, pane, kind ? undefined : "terminal");
    } catch (error) {
      setFailed({ why: sentence(error), pane });
    } finally {
      setStep("");
    }
  };
  const ready = machine.canWrite.value && kind !== undefined && (reuse || (place.data && branch !== ""));
  const problem = place.error ?? available.error;
  return (
    <Screen
      title="New work"
      top={<LinkNotice machine={machine} />}
      footer={
        <>
          {failed && (
            <p class="notice failed" role="alert">
              {failed.why} {reuse && <a href={paths.agent(machine.id, reuse.pane_id, "terminal")}>See its terminal</a>}
            </p>
          )}
          {machine.live.value && !machine.canWrite.value && <p class="notice">This device may only look.</p>}
          <Button kind="primary" icon={Play} disabled={!ready} busy={Boolean(step)} onClick={start}>
            {step || (kind === SHELL ? "Open a shell" : `Start ${kind ? kindName(kind) : "an agent"}`)}
          </Button>
        </>
      }
    >
      {machines.value.length > 1 && !reuse && (
        <Group name="Machine">
          {machines.value.map(({ id, name }) => (
            <Chip key={id} on={id === machine.id} choose={() => change({ machine: id, path: undefined })}>
              {name}
            </Chip>
          ))}
        </Group>
      )}
      <h2 class="heading">Where</h2>
      {reuse ? (
        <p class="card new-path">In the shell that is open in {baseName(reuse.foreground_cwd || reuse.cwd || "")}</p>
      ) : (
        <Where machine={machine} path={path} repo={place.data?.is_repo}>
          <label class="item">
            <Icon of={GitBranch} />
            <span class="grow">In a new worktree</span>
            <input type="checkbox" class="switch" checked={worktree} onChange={() => setWorktree(!worktree)} />
          </label>
          {worktree && (
            <label class="field new-branch">
              Branch
              <input
                class="input"
                autocapitalize="off"
                spellcheck={false}
                placeholder="fix/login"
                value={typedBranch ?? branch}
                onInput={(event) => setTypedBranch(event.currentTarget.value)}
              />
            </label>
          )}
        </Where>
      )}
      {Boolean(problem) && machine.live.value && <p class="notice failed">{sentence(problem)}</p>}
      <Group name="Agent">
        {kinds.map((it) => (
          <Chip key={it} on={it === kind} choose={() => change({ kind: it })}>
            {it ? kindName(it) : "Only a shell"}
          </Chip>
        ))}
      </Group>
      {available.data?.agents.length === 0 && (
        <p class="notice">No agent is installed on {machine.name}, or none is on the bridge’s PATH.</p>
      )}
      {kind !== SHELL && (
        <label class="stack">
          <span class="heading">Prompt</span>
          <textarea
            class="input"
            rows={5}
            placeholder="What should it do?"
            value={prompt}
            onInput={(event) => change({ prompt: event.currentTarget.value })}
          />
        </label>
      )}
    </Screen>
  );
}

/** The folder. The children show when it is a repository. */
function Where(props: { machine: Machine; path?: string; repo?: boolean; children: ComponentChildren }) {
  const { machine, path } = props;
  const [browsing, setBrowsing] = useState(false);
  const choose = (chosen: string) => {
    change({ machine: machine.id, path: chosen });
    setBrowsing(false);
  };
  const open = [...new Set(machine.snapshot.value?.panes.flatMap(({ cwd }) => cwd || []))].slice(0, RECENT);
  return (
    <>
      <div class="list">
        <button type="button" class="item" onClick={() => setBrowsing(true)}>
          <Icon of={props.repo ? FolderGit2 : Folder} />
          <span class="grow new-path">
            <b>{path ? baseName(path) : "Choose a folder"}</b>
            {path && <span class="small muted">{path}</span>}
          </span>
          <Icon of={ChevronRight} size={16} />
        </button>
        {props.repo && props.children}
      </div>
      {open.length > 0 && (
        <fieldset class="chips new-chips" aria-label="Open folders">
          {open.map((cwd) => (
            <Chip key={cwd} on={cwd === path} choose={() => choose(cwd)}>
              {baseName(cwd)}
            </Chip>
          ))}
        </fieldset>
      )}
      {browsing && <Browser machine={machine} start={path} onChoose={choose} onClose={() => setBrowsing(false)} />}
    </>
  );
}

function Group({ name, children }: { name: string; children: ComponentChildren }) {
  return (
    <>
      <h2 class="heading">{name}</h2>
      <fieldset class="chips new-chips" aria-label={name}>
        {children}
      </fieldset>
    </>
  );
}

function Chip(props: { on: boolean; choose(): void; children: string }) {
  return (
    <button type="button" class="chip" aria-pressed={props.on} onClick={props.choose}>
      <span class="clip">{props.children}</span>
    </button>
  );
}
