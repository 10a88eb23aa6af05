// A message that the transcript does not show yet, and how far it got.

import { Check, CircleAlert, Clock } from "lucide";
import { paths } from "../../paths";
import { addToDraft } from "../../state/drafts";
import { needsYou } from "../../state/naming";
import { discard, type Message, send, sending, wasTaken } from "../../state/outbox";
import { Icon } from "../../ui/icon";
import type { ChatProps } from "./chat";
import { Bubble } from "./entries";

const TROUBLE: Partial<Record<Message["state"], string>> = {
  unsure: "It may not have arrived.",
  refused: "Not sent.",
  typed: "Typed, but not seen to be sent.",
  unknown: "Not seen on the agent’s screen.",
};

export function Pending({ machine, pane, agent, transcript, message }: ChatProps & { message: Message }) {
  const onItsWay = sending.value.includes(message.key);
  const troubled = !onItsWay && !wasTaken(message);
  const retry = () => {
    // Only the old key makes sure that it is said once. A refusal under that key would only be repeated.
    if (message.state === "unsure") return send(machine, pane, message);
    discard(machine, pane, message);
    return send(machine, pane, { text: message.text, session: transcript.session.value, after: transcript.last });
  };
  const edit = () => {
    addToDraft(machine, pane, message.text);
    discard(machine, pane, message);
  };
  return (
    <div class="said">
      <Bubble text={message.text} />
      <p class={troubled ? "receipt failure" : "receipt"} role="status">
        <Icon of={onItsWay ? Clock : troubled ? CircleAlert : Check} size={14} />
        {onItsWay ? "Sending…" : troubled ? [TROUBLE[message.state], message.reason].join(" ") : "Sent"}
      </p>
      {troubled && (
        <div class="chips">
          {message.state === "unsure" || message.state === "refused" ? (
            <button type="button" class="chip" disabled={!machine.canWrite.value || needsYou(agent)} onClick={retry}>
              Try again
            </button>
          ) : (
            <a class="chip" href={paths.agent(machine.id, pane, "terminal")}>
              See the terminal
            </a>
          )}
          <button type="button" class="chip" onClick={edit}>
            Edit
          </button>
          <button type="button" class="chip" onClick={() => discard(machine, pane, message)}>
            Dismiss
          </button>
        </div>
      )}
    </div>
  );
}
