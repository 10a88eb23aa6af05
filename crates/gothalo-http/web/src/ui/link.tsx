import { CloudOff } from "lucide";
import { useEffect, useState } from "preact/hooks";
import { paths } from "../paths";
import type { Machine } from "../state/machine";
import { Icon } from "./icon";
import { clock } from "./time";

/** A redial that is quicker than this is not worth a notice. */
const GRACE_MS = 1200;

/** Says that a machine is not live, and how old what is shown is. */
export function LinkNotice({ machine }: { machine: Machine }) {
  const link = machine.link.value;
  const [patient, setPatient] = useState(true);
  useEffect(() => {
    if (link !== "connecting") return setPatient(link === "live");
    const timer = setTimeout(() => setPatient(false), GRACE_MS);
    return () => clearTimeout(timer);
  }, [link]);
  if (link === "live" || (link === "connecting" && patient)) return null;
  const asOf = link !== "revoked" && machine.asOf.value;
  const what = {
    connecting: `Connecting to ${machine.name}`,
    offline: `${machine.name} is out of reach`,
    "no-backend": `Herdr is not answering on ${machine.name}`,
    revoked: `${machine.name} has signed this device out`,
  }[link];
  return (
    <div class="link-notice" role="status">
      <Icon of={CloudOff} size={16} />
      <span class="grow">
        {what}
        {asOf && ` · as of ${clock(asOf)}`}
      </span>
      {link === "revoked" ? (
        <a href={`${paths.pair}?${new URLSearchParams({ address: machine.base })}`}>Pair again</a>
      ) : (
        <button type="button" onClick={() => machine.redial()}>
          Retry
        </button>
      )}
    </div>
  );
}
