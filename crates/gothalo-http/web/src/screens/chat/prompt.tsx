// The dialog that an agent waits at, and every way to answer it.

import "./prompt.css";
import { Check, ChevronDown, ChevronUp, PencilLine } from "lucide";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Card, Choice, Prompt } from "../../api/types";
import { paths } from "../../paths";
import { type Answer, answer, isPermission } from "../../state/answers";
import type { Machine } from "../../state/machine";
import { Button } from "../../ui/button";
import { Subject } from "../../ui/code";
import { Icon } from "../../ui/icon";
import { useArmed } from "../../ui/steady";
import { sentence } from "../../ui/toast";

interface Props {
  machine: Machine;
  card: Card;
}

/** Give it the prompt's id as its key, so that nothing chosen for one prompt is left for the next. */
export function PromptCard({ machine, card }: Props) {
  const [folded, setFolded] = useState(false);
  const [below, setBelow] = useState(false);
  const options = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const observer = new IntersectionObserver((seen) => setBelow(!seen.at(-1)?.isIntersecting), {
      root: options.current?.parentElement,
      rootMargin: "0px 0px -24px",
    });
    if (options.current) observer.observe(options.current);
    return () => observer.disconnect();
  }, []);
  const prompt = card.blocked;
  if (!prompt) return null;
  const { form, question } = prompt;
  const step = form && (form.page > form.questions ? "Review" : `Question ${form.page} of ${form.questions}`);
  const terminal = paths.agent(machine.id, card.pane_id, "terminal");
  return (
    <section class="prompt" aria-label="Question">
      <header>
        <div class="grow" role="status">
          {step && <p class="small muted">{step}</p>}
          <h2 class={folded ? "clip" : undefined}>{question || "It is waiting at a dialog"}</h2>
        </div>
        <Button
          kind="quiet"
          icon={folded ? ChevronUp : ChevronDown}
          label={folded ? "Show the question" : "Make room for the chat"}
          onClick={() => setFolded(!folded)}
        />
      </header>
      {/* The options come after the whole of what they decide, so that reaching them means passing it. */}
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must take the keyboard. */}
      <div class="prompt-body" hidden={folded} tabIndex={0}>
        {card.detail && <Subject kind={prompt.kind} text={card.detail} />}
        {prompt.detail_cut && (
          <p class="notice">
            The agent shows only part of this. <a href={terminal}>See the terminal</a>
          </p>
        )}
        <div ref={options} class="stack">
          {prompt.prompt_id ? (
            <Answers {...{ machine, card, prompt }} />
          ) : (
            <a class="button primary" href={terminal}>
              Answer in the terminal
            </a>
          )}
        </div>
      </div>
      {below && !folded && (
        <p class="chip below">
          <Icon of={ChevronDown} size={16} /> Scroll for the answers
        </p>
      )}
    </section>
  );
}

function Answers({ machine, card, prompt }: Props & { prompt: Prompt }) {
  const armed = useArmed("shown");
  const [busy, setBusy] = useState<Choice | "rest">();
  const [problem, setProblem] = useState("");
  const field = prompt.options.find(({ opens_text }) => opens_text);
  const listed = prompt.options.filter((choice) => choice !== field);
  const boxes = listed.filter(({ checked }) => checked !== undefined);
  const [ticked, setTicked] = useState(boxes.filter(({ checked }) => checked).map(({ index }) => index));
  const onlyText = prompt.takes_text && listed.every(({ meaning }) => meaning === "decline");
  /** Undefined while the field is closed. What was typed at the desk is the only text that the dialog then takes. */
  const [text, setText] = useState(onlyText ? (field?.description ?? "") : undefined);
  const input = useRef<HTMLTextAreaElement>(null);
  useEffect(() => {
    const field = input.current;
    if (!field) return;
    // The button that sends the text stays in view above the keyboard.
    const reveal = () => field.matches(":focus") && field.parentElement?.scrollIntoView({ block: "end" });
    if (!onlyText) field.focus();
    const observer = new ResizeObserver(reveal);
    observer.observe(field.closest(".prompt") ?? field);
    return () => observer.disconnect();
  }, [text === undefined]);
  const typed = text?.trim() ?? "";
  // OpenCode's service takes one box for the whole answer, so there text stands in place of the boxes.
  const textAlone = Boolean(typed) && card.agent_kind === "opencode";

  const give = async (which: Choice | "rest", ...answers: Answer[]) => {
    setBusy(which);
    setProblem("");
    try {
      for (const how of answers) await answer(machine, card, how);
    } catch (error) {
      setProblem(sentence(error));
    }
    setBusy(undefined);
  };
  const submit = () => {
    if (!typed) return give("rest", { options: ticked });
    if (textAlone) return give("rest", { text: typed });
    // Text ends the page, so the boxes that go with it are set first, one at a time.
    const toggles = boxes.filter(({ index, checked }) => checked !== ticked.includes(index));
    return give("rest", ...toggles.map(({ index }) => ({ option: index })), { text: typed });
  };
  const option = (choice: Choice) => {
    const { index, meaning } = choice;
    const box = boxes.includes(choice);
    const on = ticked.includes(index) && !textAlone;
    const main = meaning === "allow_once" || (prompt.kind === "review" && meaning !== "decline");
    const click = () => {
      if (box) setTicked(on ? ticked.filter((other) => other !== index) : [...ticked, index]);
      else void give(choice, index > 0 ? { option: index } : { decline: true });
    };
    return (
      <button
        key={`${index} ${choice.label}`}
        type="button"
        class={main ? "option main" : "option"}
        {...(box && { role: "checkbox", "aria-checked": on, disabled: textAlone })}
        onClick={click}
      >
        {box && <span class="box">{on && <Icon of={Check} size={16} />}</span>}
        <span class="grow">
          <b>{choice.label}</b>
          {choice.description && <span class="small muted">{choice.description}</span>}
        </span>
        {meaning === "allow_always" && <span class="lasting">Lasts</span>}
        {busy === choice && <span class="spinner" />}
      </button>
    );
  };
  const refusing = isPermission(prompt) && !field;
  const fieldName = onlyText ? "Your answer" : refusing ? "No, and say why" : (field?.label ?? "Something else");
  const keys = listed.filter(({ index, meaning }) => index === 0 && meaning === "decline");
  const submits = boxes.length > 0 || text !== undefined;
  const more = prompt.form && prompt.form.page <= prompt.form.questions;
  return (
    <fieldset class="options" disabled={!armed || Boolean(busy) || !machine.canWrite.value}>
      {listed.filter((choice) => !keys.includes(choice)).map(option)}
      {prompt.takes_text &&
        (text === undefined ? (
          <button type="button" class="option" onClick={() => setText(field?.description ?? "")}>
            <b class="grow">{fieldName}</b>
            <Icon of={PencilLine} size={16} />
          </button>
        ) : (
          <textarea
            ref={input}
            class="input"
            rows={2}
            aria-label={fieldName}
            placeholder={fieldName}
            value={text}
            onInput={(event) => setText(event.currentTarget.value)}
          />
        ))}
      {problem && (
        <p class="notice failed" role="alert">
          {problem}
        </p>
      )}
      {(keys.length > 0 || submits) && (
        <div class="actions">
          {keys.map((choice) => (
            <Button key={choice.label} busy={busy === choice} onClick={() => void give(choice, { decline: true })}>
              {choice.label}
            </Button>
          ))}
          {submits && (
            <Button kind="primary" busy={busy === "rest"} disabled={!typed && ticked.length === 0} onClick={submit}>
              {refusing ? "Decline with this" : more ? "Next" : "Send"}
            </Button>
          )}
        </div>
      )}
      {machine.pairing.readOnly && <p class="small muted">This device may only look.</p>}
    </fieldset>
  );
}
