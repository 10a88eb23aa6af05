// Turns one machine's alerts on, or says what stands in the way.

import { Bell, Send } from "lucide";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Machine } from "../../state/machine";
import { isApplePhone } from "../../state/pairing";
import { dropSubscription, subscribe, subscriptionOf } from "../../state/push";
import { Icon } from "../../ui/icon";
import { useLoad } from "../../ui/load";
import { sentence } from "../../ui/toast";

interface Tested {
  deliveries: { device: string; result: string; detail?: string }[];
}

export function Alerts({ machine }: { machine: Machine }) {
  const { data: on, reload } = useLoad(async () => Boolean(await subscriptionOf(machine)), []);
  const [busy, setBusy] = useState(false);
  const [outcome, setOutcome] = useState<{ text: string; failed?: boolean }>();
  const run = (act: () => Promise<string | undefined>) => async () => {
    setBusy(true);
    setOutcome(undefined);
    await act().then(
      (text) => text && setOutcome({ text }),
      (error) => setOutcome({ text: sentence(error), failed: true }),
    );
    reload();
    setBusy(false);
  };
  const toggle = run(async () => {
    if (!on) return void (await subscribe(machine));
    await dropSubscription(machine);
    await machine.post("/webpush/unsubscribe");
  });
  const test = run(async () => {
    const { deliveries } = await machine.post<Tested>("/testpush");
    const { result = "skipped", detail } = deliveries.find(({ device }) => device === machine.pairing.device) ?? {};
    if (result === "accepted") return "The push service took it. It should arrive in a moment.";
    if (result === "pending") return "The push service has not answered yet. Activity will show what came of it.";
    throw new Error(`It was not sent: ${detail || result}. Turn alerts off and on, and try again.`);
  });
  const obstacle = whatToDo();
  const disabled = busy || !machine.live.value;
  return (
    <>
      <h2 class="heading">Alerts</h2>
      <div class="list">
        <label class="item">
          <Icon of={Bell} />
          <span class="grow">Alerts on this device</span>
          {busy && <span class="spinner" />}
          <input
            type="checkbox"
            class="switch"
            checked={on ?? false}
            disabled={disabled || on === undefined || (Boolean(obstacle) && !on)}
            onChange={toggle}
          />
        </label>
        {obstacle && <div class="steps">{obstacle}</div>}
        {on && !machine.pairing.readOnly && (
          <button type="button" class="item action" disabled={disabled} onClick={test}>
            <Icon of={Send} /> Send a test alert
          </button>
        )}
      </div>
      {outcome && (
        <p class={outcome.failed ? "notice failed" : "hint"} role="status">
          {outcome.text}
        </p>
      )}
    </>
  );
}

/** The steps to take where this browser cannot be sent alerts as things are. */
function whatToDo(): ComponentChildren {
  const installed = matchMedia("(display-mode: standalone)").matches;
  if (!isSecureContext) {
    return (
      <>
        <p>Browsers give alerts only to an app that comes over HTTPS.</p>
        <ol>
          <li>
            Restart the bridge as <code class="inline">gothalo serve --tailscale</code>, or behind your own HTTPS with{" "}
            <code class="inline">GOTHALO_PUBLIC_URL</code> set.
          </li>
          <li>
            Run <code class="inline">gothalo pair --web</code>, and scan the new code.
          </li>
        </ol>
      </>
    );
  }
  if (isApplePhone && !installed) {
    return (
      <>
        <p>An iPhone or iPad gives alerts only to an app on its home screen.</p>
        <ol>
          <li>In Safari, tap Share, and then Add to Home Screen.</li>
          <li>Open gothalo from the home screen.</li>
          <li>
            Pair it there with a new code from <code class="inline">gothalo pair --web</code>.
          </li>
        </ol>
      </>
    );
  }
  if (!("PushManager" in window && "Notification" in window && navigator.serviceWorker)) {
    const way = isApplePhone ? "Update to iOS 16.4 or later." : "Use Chrome, Firefox or Safari, outside private mode.";
    return <p>This browser has no push notifications. {way}</p>;
  }
  if (Notification.permission !== "denied") return undefined;
  const where = isApplePhone ? "Settings, Notifications, gothalo" : "the browser’s settings for this site";
  return <p>Notifications are blocked. Allow them in {where}, and come back.</p>;
}
